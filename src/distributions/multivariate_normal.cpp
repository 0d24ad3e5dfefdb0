// The multivariate normal distribution. All of it works on the covariance's Cholesky factor L.
#include "distributions/parameters.hpp"

namespace wick::distributions {
namespace {

Tensor diagonals_of(const Tensor& matrices) { return diagonal(matrices, 0, -2, -1); }

/// The logarithm of the determinant of L, which is half that of the covariance.
Tensor log_volume(const Tensor& factor) { return sum(log(diagonals_of(factor)), -1); }

Tensor solve_lower(const Tensor& factor, const Tensor& columns) {
  const DType dtype = promote_types(factor.dtype(), columns.dtype());
  return solve_triangular(to(factor, dtype), to(columns, dtype), /*upper=*/false);
}

Tensor lower_inverse(const Tensor& factor) {
  const Tensor identity = eye(factor.size(-1), {factor.dtype(), factor.device()});
  return solve_lower(factor, expanded(identity, factor.shape()));
}

/// Multiplies or solves each vector with its factor. The vectors that share a factor, as the
/// samples do, become the columns of one matrix, so that the factor is not copied for each.
Tensor for_each_vector(Tensor (*apply)(const Tensor&, const Tensor&), const Tensor& factor,
                       const Tensor& vectors) {
  const Shape& shape = vectors.shape();
  const int64_t own_dims = factor.dim() - 1;
  const Shape rows = followed_by({leading(vectors, own_dims).numel()},
                                 std::span(shape.end() - own_dims, shape.end()));
  const Tensor columns = movedim(reshape(vectors, rows), 0, -1);
  return reshape(movedim(apply(factor, columns), -1, 0), shape);
}

Tensor squared_mahalanobis(const Tensor& factor, const Tensor& differences) {
  return sum(square(for_each_vector(solve_lower, factor, differences)), -1);
}

/// With its rows and columns reversed, the precision factorises as U * U^T for an upper triangular
/// U. L is then the inverse of U^T, and the precision itself is never inverted.
Tensor factor_of_inverse(const Tensor& precision) {
  return lower_inverse(mT(flip(cholesky(flip(precision, {-2, -1})), {-2, -1})));
}

}  // namespace

MultivariateNormal::MultivariateNormal(const Tensor& loc, const Tensor& matrix, Matrix kind,
                                       const DistributionOptions& options)
    : Distribution("MultivariateNormal", options), kind_(kind) {
  const Op op(name());
  constexpr std::array kNames{"covariance_matrix", "precision_matrix", "scale_tril"};
  const char* matrix_name = kNames.at(static_cast<std::size_t>(kind));
  convert_parameters({{"loc", loc, loc_}, {matrix_name, matrix, given_}});
  check_vectors(loc_, "loc");
  const int64_t n = loc_.size(-1);
  if (given_.dim() < 2 || given_.size(-1) != n || given_.size(-2) != n ||
      !can_broadcast(leading(loc_, 1), leading(given_, 2))) {
    fail(ErrorKind::Shape,
         "for a loc of {}, {} must be [..., {}, {}] with a batch that broadcasts, "
         "not {}",
         loc_.shape(), matrix_name, n, n, given_.shape());
  }
  loc_ = expanded(loc_, broadcast_shapes(loc_.shape(), leading(given_, 1)));
  if (validates()) {
    const NoGrad no_grad;
    require_all(is_not_nan(loc_), "loc cannot be NaN");
    if (kind == Matrix::ScaleTril) {
      require_all(tril(given_) == given_, "scale_tril must be lower triangular, with no NaN");
      require_all(diagonals_of(given_) > 0, "the diagonal of scale_tril must be positive");
    } else {
      require_all(isclose(given_, mT(given_), {.atol = 1e-6}),
                  "the matrix must be symmetric, with no NaN");
    }
  }
  if (kind == Matrix::ScaleTril) factor_ = given_;
  if (kind == Matrix::Covariance) factor_ = cholesky(given_);
  if (kind == Matrix::Precision) factor_ = factor_of_inverse(given_);
  set_sample_layout(loc_, 1);
}

MultivariateNormal::MultivariateNormal(const Tensor& loc, const Tensor& covariance_matrix,
                                       const DistributionOptions& options)
    : MultivariateNormal(loc, covariance_matrix, Matrix::Covariance, options) {}

MultivariateNormal MultivariateNormal::from_precision(const Tensor& loc,
                                                      const Tensor& precision_matrix,
                                                      const DistributionOptions& options) {
  return {loc, precision_matrix, Matrix::Precision, options};
}

MultivariateNormal MultivariateNormal::from_scale_tril(const Tensor& loc, const Tensor& scale_tril,
                                                       const DistributionOptions& options) {
  return {loc, scale_tril, Matrix::ScaleTril, options};
}

Tensor MultivariateNormal::for_each_of_batch(const Tensor& matrices) const {
  return expanded(matrices, followed_by(loc_.shape(), event_shape()));
}

Tensor MultivariateNormal::scale_tril() const { return for_each_of_batch(factor_); }

Tensor MultivariateNormal::covariance_matrix() const {
  const Op op("covariance_matrix");
  return for_each_of_batch(kind_ == Matrix::Covariance ? given_ : matmul(factor_, mT(factor_)));
}

Tensor MultivariateNormal::precision_matrix() const {
  const Op op("precision_matrix");
  return for_each_of_batch(kind_ == Matrix::Precision ? given_ : cholesky_inverse(factor_));
}

Tensor MultivariateNormal::draw(const Shape& shape, const RandomOptions& options) const {
  return loc_ + for_each_vector(matmul, factor_, randn(shape, options));
}

void MultivariateNormal::check_support(const Tensor& value) const {
  require_all(is_not_nan(value), "a value of MultivariateNormal cannot be NaN");
}

Tensor MultivariateNormal::log_density(const Tensor& value) const {
  const auto n = static_cast<double>(loc_.size(-1));
  return -0.5 * squared_mahalanobis(factor_, value - loc_) -
         (log_volume(factor_) + n * kHalfLogTwoPi);
}

Tensor MultivariateNormal::entropy() const {
  const auto n = static_cast<double>(loc_.size(-1));
  return expanded(log_volume(factor_) + n * (0.5 + kHalfLogTwoPi), batch_shape());
}

Tensor MultivariateNormal::mean() const { return loc_; }
Tensor MultivariateNormal::mode() const { return loc_; }
Tensor MultivariateNormal::variance() const {
  return expanded(sum(square(factor_), -1), loc_.shape());
}

Tensor MultivariateNormal::divergence_to(const MultivariateNormal& q) const {
  const Tensor trace = sum(square(solve_lower(q.factor_, factor_)), {-2, -1});
  const Tensor distance = squared_mahalanobis(q.factor_, q.loc_ - loc_);
  return log_volume(q.factor_) - log_volume(factor_) + (trace + distance - loc_.size(-1)) / 2;
}

}  // namespace wick::distributions
