#pragma once

#include <wick/api.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace wick {

/// A list of sizes or strides. Up to six values are stored inline, with no heap allocation.
class WICK_API Shape {
 public:
  using value_type = std::int64_t;
  using iterator = std::int64_t*;
  using const_iterator = const std::int64_t*;

  Shape() = default;
  Shape(std::span<const std::int64_t> values) {
    for (const std::int64_t value : values) push_back(value);
  }
  Shape(std::initializer_list<std::int64_t> values) : Shape(std::span(values)) {}
  Shape(const std::vector<std::int64_t>& values) : Shape(std::span(values)) {}

  Shape(const Shape& other) : inline_(other.inline_), size_(other.size_) {
    if (other.heap_ != nullptr) move_to_heap(other.heap_, other.capacity_);
  }
  Shape(Shape&& other) noexcept { swap(other); }
  Shape& operator=(Shape other) noexcept {
    swap(other);
    return *this;
  }
  ~Shape() { delete[] heap_; }

  /// `count` copies of `value`.
  [[nodiscard]] static Shape filled(std::int64_t count, std::int64_t value);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  /// The product of the sizes. A negative size or an overflow is an error.
  [[nodiscard]] std::int64_t numel() const;

  [[nodiscard]] std::int64_t* data() { return heap_ != nullptr ? heap_ : inline_.data(); }
  [[nodiscard]] const std::int64_t* data() const {
    return heap_ != nullptr ? heap_ : inline_.data();
  }
  [[nodiscard]] iterator begin() { return data(); }
  [[nodiscard]] iterator end() { return data() + size_; }
  [[nodiscard]] const_iterator begin() const { return data(); }
  [[nodiscard]] const_iterator end() const { return data() + size_; }
  [[nodiscard]] std::int64_t& operator[](std::size_t i) { return data()[i]; }
  [[nodiscard]] std::int64_t operator[](std::size_t i) const { return data()[i]; }
  [[nodiscard]] std::int64_t& back() { return data()[size_ - 1]; }
  [[nodiscard]] std::int64_t back() const { return data()[size_ - 1]; }

  void push_back(std::int64_t value) {
    if (size_ == capacity_) move_to_heap(data(), 2 * capacity_);
    data()[size_++] = value;
  }
  iterator insert(const_iterator position, std::int64_t value);
  iterator erase(const_iterator position);

  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  static constexpr std::uint32_t kInline = 6;

  void move_to_heap(const std::int64_t* values, std::uint32_t capacity);
  void swap(Shape& other) noexcept {
    std::swap(inline_, other.inline_);
    std::swap(heap_, other.heap_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  std::array<std::int64_t, kInline> inline_{};
  std::int64_t* heap_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = kInline;
};

/// Formats the shape, as in "[2, 3]".
[[nodiscard]] WICK_API std::string to_string(const Shape& shape);
WICK_API std::ostream& operator<<(std::ostream& stream, const Shape& shape);

}  // namespace wick
