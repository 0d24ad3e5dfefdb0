// Determinants and inverses, by Gauss-Jordan elimination with partial pivoting. It is composed of
// ops that take a whole batch of matrices at once, so it has a gradient.
#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

struct Eliminated {
  Tensor determinant;
  /// The solution for the columns that followed the square matrix.
  Tensor solution;
  /// Whether a pivot was 0. The determinant of a regular matrix may underflow to 0 too.
  Tensor is_singular;
};

int64_t side_of(const Tensor& x) {
  if (x.dim() < 2 || x.size(-1) != x.size(-2))
    fail(ErrorKind::Shape, "the input must hold square matrices, but is {}", x.shape());
  return x.size(-1);
}

/// `a` is [..., n, n + m]. Each step drops the column that it has cleared.
Eliminated eliminate(Tensor a) {
  const int64_t n = a.size(-2);
  Tensor determinant = ones(sizes_of(a, 0, a.dim() - 2), {a.dtype(), a.device()});
  Tensor is_singular = zeros_like(determinant, {DType::Bool});
  if (a.numel() == 0) return {determinant, a.narrow(-1, n, a.size(-1) - n), is_singular};
  const Tensor rows = positions(n, a.device()).unsqueeze(1);
  for (int64_t k = 0; k < n; ++k) {
    const Tensor best = argmax(abs(a.detach().narrow(-2, k, n - k).narrow(-1, 0, 1)), -2, true) + k;
    a = take_along_dim(a, where(rows == k, best, where(rows == best, k, rows)), -2);
    const Tensor column = a.narrow(-1, 0, 1);
    const Tensor rest = a.narrow(-1, 1, a.size(-1) - 1);
    const Tensor pivot = column.narrow(-2, k, 1);
    determinant = determinant * where(best == k, pivot, -pivot).squeeze({-2, -1});
    is_singular = logical_or(is_singular, (pivot == 0).squeeze({-2, -1}));
    const Tensor row = rest.narrow(-2, k, 1) / where(pivot == 0, 1, pivot);
    a = where(rows == k, row, rest - column * row);
  }
  return {determinant, a, is_singular};
}

Tensor determinants(const Call& c) {
  side_of(c[0]);
  return eliminate(c[0]).determinant;
}

Tensor inverses(const Call& c) {
  const Tensor x = c[0];
  const Tensor identity = eye(side_of(x), {x.dtype(), x.device()}).expand_as(x);
  const Eliminated result = eliminate(cat({x, identity}, -1));
  if (any(result.is_singular).item<bool>()) fail(ErrorKind::Value, "a matrix is singular");
  return result.solution;
}

}  // namespace

Operators elimination_operators() {
  return {
      {"Det", 1, "", in_float32<determinants>},
      {"com.microsoft.Inverse", 1, "", in_float32<inverses>},
  };
}

}  // namespace wick::onnx
