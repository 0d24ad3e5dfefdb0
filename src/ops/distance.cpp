#include <cmath>

#include "ops/dimensions.hpp"
#include "ops/elementwise.hpp"
#include "ops/reduction.hpp"

namespace wick {
namespace {

/// Returns `a / b`, except that the result and its gradients are 0 where `b` is 0.
Tensor divided_or_zero(const Tensor& a, const Tensor& b) {
  const Tensor zero = b == 0;
  return where(zero, 0, a / where(zero, 1, b));
}

/// The p-norm of that order over `dims`, which stay as dimensions of size 1.
Tensor norm_values(const Tensor& x, double order, const Ints& dims) {
  if (order == 0) return to(sum(x != 0, dims, true), real_dtype(x.dtype()));
  if (is_complex(x.dtype())) return norm_values(abs(x), order, dims);
  if (order == 1) return sum_of_terms({Formula::Abs, x}, dims, true);
  if (order == 2) return sqrt(sum_of_terms({Formula::Square, x}, dims, true));
  if (std::isinf(order)) return order > 0 ? amax(abs(x), dims, true) : amin(abs(x), dims, true);
  return pow(sum(pow(abs(x), order), dims, true), 1 / order);
}

/// The gradient of `norm_values`. Where an element or the norm is 0, the derivative may be infinite
/// or undefined, and is taken as 0.
Tensor norm_gradient(const Tensor& grad, const Tensor& x, const Tensor& norm, double order,
                     const Ints& dims) {
  if (order == 0) return zeros_like(x);
  if (order == 1) return grad * sgn(x);
  if (order == 2) return x * divided_or_zero(grad, norm);
  if (std::isinf(order)) {
    const Tensor won = logical_or(abs(x) == norm, isnan(x));
    return where(won, sgn(x) * (grad / sum(won, dims, true)), 0);
  }
  const Tensor flat = logical_or(x == 0, norm == 0);
  const Tensor share = where(flat, 1, divided_or_zero(abs(x), norm));
  return where(flat, 0, sgn(x) * pow(share, order - 1) * grad);
}

/// The norm with its gradient recorded, in the real accumulator dtype, and with `dims` kept.
Tensor wide_norm(const Tensor& input, double order, const Ints& dims) {
  check_floating_or_complex(input);
  const Tensor x = widened(input);
  Tensor y = norm_values(detach(x), order, dims);
  if (order < 0 && x.numel() == 0 && y.numel() > 0)
    fail(ErrorKind::Shape, "nothing in {} has a norm of the negative order {}", x.shape(), order);
  record(y, {x}, save(x, y), [order, dims](const Tensor& grad, const Tensor& x, const Tensor& y) {
    return norm_gradient(grad, x, y, order, dims);
  });
  return y;
}

/// Euclidean distances by one matmul, from |a - b|² = |a|² - 2ab + |b|².
Tensor distances_by_product(const Tensor& a, const Tensor& b) {
  Tensor y;
  {
    const NoGrad no_grad;
    const Tensor a_squared = sum(square(a), -1, true);
    const Tensor b_squared = sum(square(b), -1, true);
    y = matmul(cat({-2 * a, a_squared, ones_like(a_squared)}, -1),
               mT(cat({b, ones_like(b_squared), b_squared}, -1)));
    sqrt_(clamp_min_(y, 0));
  }
  record(y, {a, b}, save(a, b, y),
         [](const Tensor& grad, const Needs& needs, const Tensor& a, const Tensor& b,
            const Tensor& y) {
           const auto pull = [](const Tensor& ratios, const Tensor& own, const Tensor& other) {
             return own * sum(ratios, -1, true) - matmul(ratios, other);
           };
           const Tensor ratios = divided_or_zero(grad, y);
           return Gradients{needs[0] ? pull(ratios, a, b) : Tensor(),
                            needs[1] ? pull(mT(ratios), b, a) : Tensor()};
         });
  return y;
}

Tensor differences(const Tensor& a, const Tensor& b) { return unsqueeze(a, -2) - unsqueeze(b, -3); }

Tensor distances_of_rows(const Tensor& a, const Tensor& b, double p) {
  if (p != 1 && p != 2) return squeeze(norm_values(differences(a, b), p, -1), -1);
  const std::vector<Tensor> pairs = broadcast_tensors({unsqueeze(b, -3), unsqueeze(a, -2)});
  const Tensor sums = sum_of_terms(
      {p == 1 ? Formula::AbsoluteError : Formula::SquaredError, pairs[0], pairs[1]}, -1, false);
  return p == 1 ? sums : sqrt(sums);
}

/// The pairwise differences of vectors of M elements take M times the memory of the result, so
/// forward and backward both work in chunks of rows.
Tensor distances_by_differences(const Tensor& a, const Tensor& b, double p) {
  const int64_t step = rows_per_piece(b.numel());
  std::vector<Tensor> pieces;
  for (const Tensor& rows : split(detach(a), step, -2))
    pieces.push_back(distances_of_rows(rows, detach(b), p));
  Tensor y = cat(pieces, -2);
  record(y, {a, b}, save(a, b, y),
         [p, step](const Tensor& grad, const Needs& /*needs*/, const Tensor& a, const Tensor& b,
                   const Tensor& y) {
           const std::vector<Tensor> grads = split(unsqueeze(grad, -1), step, -3);
           const std::vector<Tensor> norms = split(unsqueeze(y, -1), step, -3);
           std::vector<Tensor> of_a;
           Tensor of_b = zeros_like(b);
           for (const Tensor& rows : split(a, step, -2)) {
             const std::size_t i = of_a.size();
             const Tensor slopes = norm_gradient(grads[i], differences(rows, b), norms[i], p, -1);
             of_a.push_back(sum(slopes, -2));
             of_b = of_b - sum(slopes, -3);
           }
           return Gradients{cat(of_a, -2), of_b};
         });
  return y;
}

}  // namespace

Tensor cast_for_norm(const Tensor& x, const VectorNormOptions& options) {
  const DType dtype = options.dtype.value_or(x.dtype());
  if (category(dtype) != category(x.dtype()) || promote_types(dtype, x.dtype()) != dtype)
    fail(ErrorKind::DType, "the dtype must be a {} or a wider one of its kind, not {}", x.dtype(),
         dtype);
  return to(x, dtype);
}

Tensor vector_norm(const Tensor& x, double ord, const Ints& dim, Flag keepdim,
                   const VectorNormOptions& options) {
  const Op op("vector_norm");
  WICK_AUTOCAST(vector_norm, x, ord, dim, keepdim, options);
  const Tensor cast = cast_for_norm(x, options);
  Tensor y = to(wide_norm(cast, ord, dim), real_dtype(cast.dtype()));
  if (keepdim) return y;
  return dim.empty() ? squeeze(y) : squeeze(y, dim);
}

Tensor norm(const Tensor& x, double p, const Ints& dim, Flag keepdim,
            const VectorNormOptions& options) {
  const Op op("norm");
  WICK_AUTOCAST(norm, x, p, dim, keepdim, options);
  return vector_norm(x, p, dim, keepdim, options);
}

Tensor dist(const Tensor& a, const Tensor& b, double p) {
  const Op op("dist");
  WICK_AUTOCAST(dist, a, b, p);
  return to(vector_norm(widened_if_half(a) - widened_if_half(b), p),
            real_dtype(result_type({a, b})));
}

Tensor renorm(const Tensor& x, double p, int64_t dim, double maxnorm) {
  const Op op("renorm");
  WICK_AUTOCAST(renorm, x, p, dim, maxnorm);
  if (!(p > 0 && maxnorm >= 0)) {
    fail(ErrorKind::Value, "p must be positive and maxnorm not negative, but they are {} and {}", p,
         maxnorm);
  }
  if (x.dim() < 2) fail(ErrorKind::Shape, "{} has fewer than 2 dimensions", x.shape());
  const int64_t kept = wrap_dim(dim, x.dim());
  const Tensor norms = wide_norm(x, p, spliced(identity_order(x.dim()), kept, kept + 1, {}));
  // PyTorch adds this to each norm, so that a scaled slice ends just below the limit.
  constexpr double kGuard = 1e-7;
  return to(widened(x) * where(norms > maxnorm, maxnorm / (norms + kGuard), 1), x.dtype());
}

Tensor renorm_(const Tensor& x, double p, int64_t dim, double maxnorm) {
  const Op op("renorm_");
  return overwrite(x, renorm(before_overwrite(x), p, dim, maxnorm));
}

Tensor normalize(const Tensor& x, double p, const Ints& dim, const NormalizeOptions& options) {
  const Op op("normalize");
  WICK_AUTOCAST(normalize, x, p, dim, options);
  return to(widened_if_half(x) / clamp_min(wide_norm(x, p, dim), options.eps), x.dtype());
}

Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, int64_t dim,
                         const CosineSimilarityOptions& options) {
  const Op op("cosine_similarity");
  WICK_AUTOCAST(cosine_similarity, x1, x2, dim, options);
  const DType dtype = result_type({x1, x2});
  if (!is_floating_point(dtype))
    fail(ErrorKind::DType, "one of the tensors must be floating, but they give {}", dtype);
  if (!(options.eps >= 0)) fail(ErrorKind::Value, "eps cannot be negative, as {} is", options.eps);
  const Shape shape = broadcast_shapes(x1.shape(), x2.shape());
  const int64_t along = wrap_dim(dim, std::ssize(shape));
  const auto unit = [&](const Tensor& given) {
    // Only broadcasting along `dim` changes a vector's norm, so only that dimension is expanded.
    Shape sizes = Shape::filled(std::ssize(shape), -1);
    if (!shape.empty()) sizes[along] = shape[along];
    const Tensor x =
        expand(raised_to_rank(to(given, accumulator_dtype(dtype)), std::ssize(shape)), sizes);
    return x / guarded_below(wide_norm(x, 2, along), options.eps);
  };
  return to(sum_of_products(expand(unit(x1), shape), expand(unit(x2), shape), along), dtype);
}

Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, Flag keepdim,
                         const PairwiseDistanceOptions& options) {
  const Op op("pairwise_distance");
  WICK_AUTOCAST(pairwise_distance, x1, x2, keepdim, options);
  const Tensor apart = widened_if_half(x1) - widened_if_half(x2) + options.eps;
  return to(vector_norm(apart, options.p, -1, keepdim),
            real_dtype(at_least_float(result_type({x1, x2}))));
}

Tensor cdist(const Tensor& x1, const Tensor& x2, const CdistOptions& options) {
  const Op op("cdist");
  WICK_AUTOCAST(cdist, x1, x2, options);
  const auto [p, mode] = options;
  if (x1.dim() < 2 || x2.dim() < 2 || x1.size(-1) != x2.size(-1)) {
    fail(ErrorKind::Shape, "the tensors must be [..., P, M] and [..., R, M], not {} and {}",
         x1.shape(), x2.shape());
  }
  check_floating(x1, "the first tensor");
  check_dtype(x2, x1.dtype(), "the second tensor, like the first,");
  if (!(p >= 0)) fail(ErrorKind::Value, "p cannot be negative, as {} is", p);
  const Shape matrices = with_sizes(broadcast_shapes(leading(x1, 2), leading(x2, 2)), {-1, -1});
  const Tensor a = expand(raised_to_rank(widened(x1), std::ssize(matrices)), matrices);
  const Tensor b = expand(raised_to_rank(widened(x2), std::ssize(matrices)), matrices);
  constexpr int64_t kFewRows = 25;
  const bool multiplies = mode == CdistMode::UseMmForEuclidDistIfNecessary
                              ? a.size(-2) > kFewRows || b.size(-2) > kFewRows
                              : mode == CdistMode::UseMmForEuclidDist;
  // With no columns, every distance is 0.
  return to((p == 2 && multiplies) || a.size(-1) == 0 ? distances_by_product(a, b)
                                                      : distances_by_differences(a, b, p),
            x1.dtype());
}

Tensor pdist(const Tensor& x, double p) {
  const Op op("pdist");
  WICK_AUTOCAST(pdist, x, p);
  if (x.dim() != 2) fail(ErrorKind::Shape, "the input must be a matrix, not {}", x.shape());
  // Each band of rows meets only the rows after its first, so 1/32 of the square is wasted work.
  const int64_t band = std::max<int64_t>(ceil_div(x.size(0), 16), 32);
  std::vector<Tensor> pieces;
  for (const Tensor& rows : split(x, band)) {
    const Tensor later = slice(x, 0, band * std::ssize(pieces) + 1);
    const Tensor distances = cdist(rows, later, {p, CdistMode::DonotUseMmForEuclidDist});
    pieces.push_back(
        masked_select(distances, triu(ones(distances.shape(), {DType::Bool, x.device()}))));
  }
  return cat(pieces);
}

}  // namespace wick
