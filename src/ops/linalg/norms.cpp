// The norms of matrices, and their condition numbers.
#include <cmath>
#include <limits>

#include "ops/linalg/matrices.hpp"
#include "ops/reduction.hpp"

namespace wick {
namespace {

/// Applies `norm_of_last` to the matrices along `dim`, once they are in the last two dimensions.
Tensor norm_along(const Tensor& input, const Ints& dim, bool keepdim,
                  const VectorNormOptions& options,
                  const std::function<Tensor(const Tensor&)>& norm_of_last) {
  check_matrices(input);
  if (dim.size() != 2)
    fail(ErrorKind::Value, "a matrix lies along 2 dimensions, not {}", dim.size());
  const Shape dims = distinct_dims(dim, input.dim());
  Tensor y = norm_of_last(movedim(cast_for_norm(input, options), dim, {-2, -1}));
  if (!keepdim) return y;
  Shape shape = input.shape();
  for (const int64_t reduced : dims) shape[reduced] = 1;
  return reshape(y, shape);
}

Tensor induced_norm(const Tensor& x, double order) {
  const double size = std::abs(order);
  if (size != 1 && size != 2 && !std::isinf(size))
    fail(ErrorKind::Value, "the order must be 1, 2 or infinity, or their negative, not {}", order);
  const Tensor candidates = size == 2 ? svdvals(x) : vector_norm(x, 1, size == 1 ? -2 : -1);
  if (order < 0) return amin(candidates, -1);
  return candidates.size(-1) == 0 ? sum(candidates, -1) : amax(candidates, -1);
}

Tensor condition_by_inverse(const Tensor& x, const std::function<Tensor(const Tensor&)>& norm) {
  check_square(x);
  if (x.size(-1) == 0) return vector_norm(x, 2, {-2, -1});
  const auto [inverted, info] = inv_ex(x);
  const Tensor singular = info != 0;
  const Tensor finite = masked_fill(inverted, unsqueeze(unsqueeze(singular, -1), -1), 0);
  return masked_fill(norm(x) * norm(finite), singular, std::numeric_limits<double>::infinity());
}

}  // namespace

Tensor matrix_norm(const Tensor& x, std::optional<double> ord, const Ints& dim, Flag keepdim,
                   const VectorNormOptions& options) {
  const Op op("matrix_norm");
  WICK_AUTOCAST(matrix_norm, x, ord, dim, keepdim, options);
  return norm_along(x, dim, keepdim, options, [&](const Tensor& matrices) {
    return ord ? induced_norm(matrices, *ord) : vector_norm(matrices, 2, {-2, -1});
  });
}

Tensor nuclear_norm(const Tensor& x, const Ints& dim, Flag keepdim,
                    const VectorNormOptions& options) {
  const Op op("nuclear_norm");
  WICK_AUTOCAST(nuclear_norm, x, dim, keepdim, options);
  return norm_along(x, dim, keepdim, options,
                    [](const Tensor& matrices) { return sum(svdvals(matrices), -1); });
}

Tensor linalg_norm(const Tensor& x, std::optional<double> ord, const Ints& dim, Flag keepdim,
                   const VectorNormOptions& options) {
  const Op op("linalg_norm");
  WICK_AUTOCAST(linalg_norm, x, ord, dim, keepdim, options);
  if (dim.empty() && !ord) return vector_norm(x, 2, {}, keepdim, options);
  const Ints dims = dim.empty() ? Ints(identity_order(x.dim())) : dim;
  if (dims.size() == 1) return vector_norm(x, ord.value_or(2), dims, keepdim, options);
  if (dims.size() == 2) return matrix_norm(x, ord, dims, keepdim, options);
  fail(ErrorKind::Shape, "the norm is over 1 or 2 dimensions, not over {} of {}", dims.size(),
       x.shape());
}

Tensor cond(const Tensor& x, double p) {
  const Op op("cond");
  WICK_AUTOCAST(cond, x, p);
  if (std::abs(p) != 2)
    return condition_by_inverse(x, [p](const Tensor& a) { return matrix_norm(a, p); });
  const Tensor s = svdvals(x);
  if (s.size(-1) == 0) return sum(s, -1);
  return p > 0 ? select(s, -1, 0) / select(s, -1, -1) : select(s, -1, -1) / select(s, -1, 0);
}

Tensor cond(const Tensor& x, std::string_view p) {
  const Op op("cond_named");
  WICK_AUTOCAST_OVERLOAD(cond_named, cond, x, p);
  if (p != "fro" && p != "nuc")
    fail(ErrorKind::Value, R"(the norm must be "fro" or "nuc", not "{}")", p);
  return condition_by_inverse(
      x, [p](const Tensor& a) { return p == "fro" ? matrix_norm(a) : nuclear_norm(a); });
}

}  // namespace wick
