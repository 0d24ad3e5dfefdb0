#include "distributions/parameters.hpp"

namespace wick::distributions {

Uniform::Uniform(const Operand& low, const Operand& high, const DistributionOptions& options)
    : Distribution("Uniform", options) {
  const Op op(name());
  broadcast_parameters({{"low", low, low_}, {"high", high, high_}});
  if (validates()) require_all(low_ < high_, "low must be below high");
  set_sample_layout(low_);
}

Tensor Uniform::draw(const Shape& shape, const RandomOptions& options) const {
  const Tensor value = quantile(rand(shape, options));
  // Rounding can carry a sample up to `high`, where the density is 0.
  return where(value < high_, value, nextafter(high_, low_));
}

void Uniform::check_support(const Tensor& value) const {
  require_all(logical_and(value >= low_, value <= high_),
              "a value of Uniform must be from low to high");
}

Tensor Uniform::log_density(const Tensor& value) const {
  return where(logical_and(value >= low_, value < high_), -entropy(), -HUGE_VAL);
}

Tensor Uniform::cumulative(const Tensor& value) const {
  return clamp((value - low_) / (high_ - low_), 0, 1);
}
Tensor Uniform::quantile(const Tensor& probability) const {
  return probability * (high_ - low_) + low_;
}
Tensor Uniform::entropy() const { return log(high_ - low_); }
Tensor Uniform::mean() const { return (low_ + high_) / 2; }
Tensor Uniform::mode() const { return full_like(low_, NAN); }
Tensor Uniform::variance() const { return square(high_ - low_) / 12; }

}  // namespace wick::distributions
