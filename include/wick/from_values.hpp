// Tensors from the caller's own numbers.
#pragma once

#include <wick/ops/creation.hpp>
#include <wick/tensor.hpp>

#include <concepts>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <type_traits>
#include <vector>

namespace wick {

/// A number, or nested braces of numbers.
class NestedValues {
 public:
  template <std::convertible_to<Scalar> T>
  NestedValues(T number) : number_(number) {}
  NestedValues(std::initializer_list<NestedValues> items) : items_(items) {}

  [[nodiscard]] const std::optional<Scalar>& number() const { return number_; }
  [[nodiscard]] const std::vector<NestedValues>& items() const { return items_; }

 private:
  std::optional<Scalar> number_;
  std::vector<NestedValues> items_;
};

struct BlobOptions {
  /// The strides, in elements. The default is row-major.
  std::optional<Shape> strides = {};
  /// Called once, when the last view is destroyed. It is not called if `from_blob` fails, and it
  /// must not throw.
  std::function<void()> deleter = {};
  /// Makes each write to the tensor an error.
  bool read_only = false;
};

/// Wraps the caller's buffer as a tensor, without copying. The buffer must outlive the tensor and
/// its views.
[[nodiscard]] WICK_API Tensor from_blob(void* data, const Shape& shape, DType dtype,
                                        const BlobOptions& options = {});

/// Wraps a buffer whose dtype is deduced from the pointer. A pointer to const gives a read-only
/// tensor.
template <class T>
  requires Element<std::remove_const_t<T>>
[[nodiscard]] Tensor from_blob(T* data, const Shape& shape, BlobOptions options = {}) {
  using Value = std::remove_const_t<T>;
  options.read_only = options.read_only || std::is_const_v<T>;
  return from_blob(const_cast<Value*>(data), shape, dtype_of<Value>(), options);
}

/// A tensor from literals. As in PyTorch, integers give int64 and floats give float32.
[[nodiscard]] WICK_API Tensor tensor(const NestedValues& values, const TensorOptions& options = {});

namespace detail {
WICK_API Tensor copy_values(const Tensor& values, const TensorOptions& options);
}

/// A 1-d copy of a vector, array or span. The dtype is that of its elements unless one is given.
template <class Values>
  requires Element<std::remove_cvref_t<decltype(*std::data(std::declval<const Values&>()))>>
[[nodiscard]] Tensor tensor(const Values& values, const TensorOptions& options = {}) {
  return detail::copy_values(from_blob(std::data(values), {std::ssize(values)}), options);
}

}  // namespace wick
