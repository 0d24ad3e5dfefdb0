// Overflow-checked arithmetic on sizes, and the rules of strides and broadcasting.
#pragma once

#include <wick/shape.hpp>

#include <cstdint>
#include <span>

namespace wick {

using std::int64_t;
using Sizes = std::span<const int64_t>;

/// The most dimensions that a tensor may have.
constexpr int kMaxRank = 64;

[[noreturn]] void fail_overflow(int64_t a, char operation, int64_t b);

inline int64_t checked_mul(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail_overflow(a, '*', b);
  return product;
}

inline int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail_overflow(a, '+', b);
  return sum;
}

/// Divides and rounds up, for `a >= 0` and `b > 0`.
constexpr int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b != 0 ? 1 : 0); }
constexpr int64_t round_up(int64_t a, int64_t multiple) { return ceil_div(a, multiple) * multiple; }

Shape contiguous_strides(Sizes shape);

/// Strides with no gaps, whose dimensions are nested in the order that `strides` has.
Shape dense_strides_like(Sizes shape, Sizes strides);

/// The dimensions from the smallest stride to the largest. At a tie, the later one comes first.
Shape dims_by_stride(Sizes strides);

/// The number of elements from a tensor's first to its last in memory, gaps included.
int64_t extent(Sizes shape, Sizes strides);

/// The shape that both broadcast to.
Shape broadcast_shapes(const Shape& a, const Shape& b);
bool broadcasts_to(Sizes from, Sizes to);

/// Maps a dimension that may be negative into [0, rank). A rank of 0 accepts 0 and -1.
int64_t wrap_dim(int64_t dim, int64_t rank);

}  // namespace wick
