#include "base/sizes.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/for_models.hpp"

namespace wick {

WICK_FOR_MODELS void fail_overflow(int64_t a, char operation, int64_t b) {
  fail(ErrorKind::Value, "the size {} {} {} overflows 64 bits", a, operation, b);
}

Shape contiguous_strides(Sizes shape) {
  Shape strides = shape;
  int64_t step = 1;
  for (auto dim = shape.size(); dim-- > 0;) {
    strides[dim] = step;
    if (dim > 0) step = checked_mul(step, std::max<int64_t>(shape[dim], 1));
  }
  return strides;
}

Shape dims_by_stride(Sizes strides) {
  Shape order;
  for (int64_t dim = std::ssize(strides); dim-- > 0;) {
    const int64_t* position = order.end();
    while (position != order.begin() && strides[position[-1]] > strides[dim]) --position;
    order.insert(position, dim);
  }
  return order;
}

Shape dense_strides_like(Sizes shape, Sizes strides) {
  Shape dense = shape;
  int64_t step = 1;
  for (const int64_t dim : dims_by_stride(strides)) {
    dense[dim] = step;
    step = checked_mul(step, std::max<int64_t>(shape[dim], 1));
  }
  return dense;
}

int64_t extent(Sizes shape, Sizes strides) {
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return 0;
  int64_t span = 1;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    span = checked_add(span, checked_mul(shape[dim] - 1, strides[dim]));
  }
  return span;
}

WICK_FOR_MODELS Shape broadcast_shapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  int64_t* size = result.end() - shorter.size();
  for (const int64_t other : shorter) {
    if (*size != other && *size != 1 && other != 1) {
      fail(ErrorKind::Shape, "cannot broadcast {} with {}: the sizes {} and {} differ", a, b, *size,
           other);
    }
    if (*size == 1) *size = other;
    ++size;
  }
  return result;
}

WICK_FOR_MODELS bool broadcasts_to(Sizes from, Sizes to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](int64_t size, int64_t wanted) { return size == wanted || size == 1; });
}

WICK_FOR_MODELS int64_t wrap_dim(int64_t dim, int64_t rank) {
  const int64_t count = std::max<int64_t>(rank, 1);
  if (dim < -count || dim >= count) {
    fail(ErrorKind::Index, "dimension {} is out of range: expected {} to {}", dim, -count,
         count - 1);
  }
  return dim < 0 ? dim + count : dim;
}

}  // namespace wick
