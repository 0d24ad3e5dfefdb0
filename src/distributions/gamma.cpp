// The gamma distribution, and the exponential one, which is its case of concentration 1.
#include "distributions/parameters.hpp"
#include "ops/special.hpp"

namespace wick::distributions {

Exponential::Exponential(const Operand& rate, const DistributionOptions& options)
    : Distribution("Exponential", options) {
  const Op op(name());
  broadcast_parameters({{"rate", rate, rate_}});
  if (validates()) require_all(rate_ > 0, "rate must be positive");
  set_sample_layout(rate_);
}

Tensor Exponential::draw(const Shape& shape, const RandomOptions& options) const {
  const Tensor standard = empty(shape, {options.dtype, options.device});
  return exponential_(standard, {.generator = options.generator}) / rate_;
}

void Exponential::check_support(const Tensor& value) const {
  require_all(value >= 0, "a value of Exponential cannot be negative or NaN");
}

Tensor Exponential::log_density(const Tensor& value) const { return log(rate_) - rate_ * value; }
Tensor Exponential::cumulative(const Tensor& value) const { return -expm1(-rate_ * value); }
Tensor Exponential::quantile(const Tensor& probability) const {
  return -log1p(-probability) / rate_;
}
Tensor Exponential::entropy() const { return 1 - log(rate_); }
Tensor Exponential::mean() const { return reciprocal(rate_); }
Tensor Exponential::mode() const { return zeros_like(rate_); }
Tensor Exponential::variance() const { return square(mean()); }

Gamma::Gamma(const Operand& concentration, const Operand& rate, const DistributionOptions& options)
    : Distribution("Gamma", options) {
  const Op op(name());
  broadcast_parameters({{"concentration", concentration, concentration_}, {"rate", rate, rate_}});
  if (validates()) {
    require_all(concentration_ > 0, "concentration must be positive");
    require_all(rate_ > 0, "rate must be positive");
  }
  set_sample_layout(rate_);
}

Tensor Gamma::draw(const Shape& shape, const RandomOptions& options) const {
  const Tensor standard = standard_gamma(expanded(concentration_, shape), {options.generator});
  // A sample that rounded to 0 would have an infinite log-probability.
  return guarded_below(standard / rate_, least_normal(rate_.dtype()));
}

void Gamma::check_support(const Tensor& value) const {
  require_all(value >= 0, "a value of Gamma cannot be negative or NaN");
}

Tensor Gamma::log_density(const Tensor& value) const {
  return xlogy(concentration_ - 1, value) - rate_ * value +
         (concentration_ * log(rate_) - lgamma(concentration_));
}

Tensor Gamma::cumulative(const Tensor& value) const {
  return igamma(concentration_, rate_ * value);
}

Tensor Gamma::entropy() const {
  return concentration_ - log(rate_) + lgamma(concentration_) +
         (1 - concentration_) * digamma(concentration_);
}

Tensor Gamma::mean() const { return concentration_ / rate_; }
Tensor Gamma::mode() const { return clamp_min((concentration_ - 1) / rate_, 0); }
Tensor Gamma::variance() const { return concentration_ / square(rate_); }

}  // namespace wick::distributions
