#include <wick/shape.hpp>

#include <algorithm>
#include <ostream>

#include "base/fail.hpp"

namespace wick {

Shape Shape::filled(std::int64_t count, std::int64_t value) {
  Shape shape;
  for (std::int64_t i = 0; i < count; ++i) shape.push_back(value);
  return shape;
}

std::int64_t Shape::numel() const {
  // Sizes of 0 are left out of the product, so that an empty tensor's strides cannot overflow
  // either.
  std::int64_t product = 1;
  bool empty = false;
  for (const std::int64_t size : *this) {
    if (size < 0) fail(ErrorKind::Shape, "the shape {} has a negative size", *this);
    empty = empty || size == 0;
    if (size > 0 && __builtin_mul_overflow(product, size, &product)) {
      fail(ErrorKind::Value, "the number of elements in {} overflows 64 bits", *this);
    }
  }
  return empty ? 0 : product;
}

Shape::iterator Shape::insert(const_iterator position, std::int64_t value) {
  const auto index = position - begin();
  push_back(value);
  std::rotate(begin() + index, end() - 1, end());
  return begin() + index;
}

Shape::iterator Shape::erase(const_iterator position) {
  std::int64_t* gap = begin() + (position - begin());
  std::copy(gap + 1, end(), gap);
  --size_;
  return gap;
}

void Shape::move_to_heap(const std::int64_t* values, std::uint32_t capacity) {
  // A capacity that was doubled past 32 bits has wrapped around to a smaller one.
  if (capacity < size_) fail(ErrorKind::Value, "a list of sizes cannot grow past {}", size_);
  auto* heap = new std::int64_t[capacity];
  std::copy_n(values, size_, heap);
  delete[] heap_;
  heap_ = heap;
  capacity_ = capacity;
}

std::string to_string(const Shape& shape) {
  std::string list;
  for (const std::int64_t size : shape) list += (list.empty() ? "" : ", ") + std::to_string(size);
  return '[' + list + ']';
}

std::ostream& operator<<(std::ostream& stream, const Shape& shape) {
  return stream << to_string(shape);
}

}  // namespace wick
