// The normal distribution, and the two others that have a location and a scale.
#include "distributions/parameters.hpp"
#include "ops/special.hpp"

namespace wick::distributions {
namespace {

void check_loc_and_scale(const Tensor& loc, const Tensor& scale) {
  require_all(is_not_nan(loc), "loc cannot be NaN");
  require_all(scale > 0, "scale must be positive");
}

Tensor normal_log_density(const Tensor& value, const Tensor& loc, const Tensor& scale) {
  return -0.5 * square((value - loc) / scale) - (log(scale) + kHalfLogTwoPi);
}

Tensor normal_entropy(const Tensor& scale) { return log(scale) + (0.5 + kHalfLogTwoPi); }

}  // namespace

Normal::Normal(const Operand& loc, const Operand& scale, const DistributionOptions& options)
    : Distribution("Normal", options) {
  const Op op(name());
  broadcast_parameters({{"loc", loc, loc_}, {"scale", scale, scale_}});
  if (validates()) check_loc_and_scale(loc_, scale_);
  set_sample_layout(loc_);
}

Tensor Normal::draw(const Shape& shape, const RandomOptions& options) const {
  return randn(shape, options) * scale_ + loc_;
}

void Normal::check_support(const Tensor& value) const {
  require_all(is_not_nan(value), "a value of Normal cannot be NaN");
}

Tensor Normal::log_density(const Tensor& value) const {
  return normal_log_density(value, loc_, scale_);
}

Tensor Normal::cumulative(const Tensor& value) const { return ndtr((value - loc_) / scale_); }
Tensor Normal::quantile(const Tensor& probability) const {
  return ndtri(probability) * scale_ + loc_;
}
Tensor Normal::entropy() const { return normal_entropy(scale_); }
Tensor Normal::mean() const { return loc_; }
Tensor Normal::mode() const { return loc_; }
Tensor Normal::variance() const { return square(scale_); }

LogNormal::LogNormal(const Operand& loc, const Operand& scale, const DistributionOptions& options)
    : Distribution("LogNormal", options) {
  const Op op(name());
  broadcast_parameters({{"loc", loc, loc_}, {"scale", scale, scale_}});
  if (validates()) check_loc_and_scale(loc_, scale_);
  set_sample_layout(loc_);
}

Tensor LogNormal::draw(const Shape& shape, const RandomOptions& options) const {
  // A sample that rounded to 0 would be outside the support.
  return guarded_below(exp(randn(shape, options) * scale_ + loc_), least_normal(loc_.dtype()));
}

void LogNormal::check_support(const Tensor& value) const {
  require_all(value > 0, "a value of LogNormal must be positive");
}

Tensor LogNormal::log_density(const Tensor& value) const {
  const Tensor logarithm = log(value);
  return normal_log_density(logarithm, loc_, scale_) - logarithm;
}

Tensor LogNormal::cumulative(const Tensor& value) const {
  return ndtr((log(value) - loc_) / scale_);
}
Tensor LogNormal::quantile(const Tensor& probability) const {
  return exp(ndtri(probability) * scale_ + loc_);
}
Tensor LogNormal::entropy() const { return normal_entropy(scale_) + loc_; }
Tensor LogNormal::mean() const { return exp(loc_ + square(scale_) / 2); }
Tensor LogNormal::mode() const { return exp(loc_ - square(scale_)); }
Tensor LogNormal::variance() const {
  const Tensor spread = square(scale_);
  return expm1(spread) * exp(2 * loc_ + spread);
}

StudentT::StudentT(const Operand& df, const Operand& loc, const Operand& scale,
                   const DistributionOptions& options)
    : Distribution("StudentT", options) {
  const Op op(name());
  broadcast_parameters({{"df", df, df_}, {"loc", loc, loc_}, {"scale", scale, scale_}});
  if (validates()) {
    require_all(df_ > 0, "df must be positive");
    check_loc_and_scale(loc_, scale_);
  }
  set_sample_layout(df_);
}

Tensor StudentT::draw(const Shape& shape, const RandomOptions& options) const {
  // A chi-squared variable is twice a gamma variable whose concentration is df / 2.
  const Tensor half_df = expanded(df_ / 2, shape);
  const Tensor precision = standard_gamma(half_df, {options.generator}) / half_df;
  return randn(shape, options) * rsqrt(precision) * scale_ + loc_;
}

void StudentT::check_support(const Tensor& value) const {
  require_all(is_not_nan(value), "a value of StudentT cannot be NaN");
}

Tensor StudentT::log_normalizer() const {
  // The two logarithms of gamma nearly cancel for a large df, so they are taken in float64.
  const Tensor df = to(df_, DType::Float64);
  const Tensor standard = lgamma(df / 2) - lgamma((df + 1) / 2) + log(df * std::numbers::pi) / 2;
  return to(standard, df_.dtype()) + log(scale_);
}

Tensor StudentT::log_density(const Tensor& value) const {
  return (df_ + 1) * -0.5 * log1p(square((value - loc_) / scale_) / df_) - log_normalizer();
}

Tensor StudentT::entropy() const {
  const Tensor half_df = to(df_, DType::Float64) / 2;
  const Tensor spread = (half_df + 0.5) * (digamma(half_df + 0.5) - digamma(half_df));
  return to(spread, df_.dtype()) + log_normalizer();
}

Tensor StudentT::mean() const { return where(df_ > 1, loc_, NAN); }
Tensor StudentT::mode() const { return loc_; }
Tensor StudentT::variance() const {
  const Tensor is_finite = df_ > 2;
  const Tensor finite = square(scale_) * df_ / where(is_finite, df_ - 2, 1);
  return where(df_ > 1, where(is_finite, finite, HUGE_VAL), NAN);
}

}  // namespace wick::distributions
