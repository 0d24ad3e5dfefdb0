// The Dirichlet distribution, and the beta one, which is its case of two categories.
#include "distributions/parameters.hpp"
#include "ops/special.hpp"

namespace wick::distributions {
namespace {

Tensor row_totals(const Tensor& x) { return sum(x, -1, /*keepdim=*/true); }

/// The logarithms of gamma samples. Under a concentration a of 1, Gamma(a) is taken as
/// Gamma(a + 1) * U^(1 / a), whose logarithm is exact even where the sample itself underflows.
Tensor log_gamma_samples(const Tensor& concentration, const std::optional<Generator>& generator) {
  const Tensor is_small = concentration < 1;
  const Tensor boosted = standard_gamma(concentration + is_small, {generator});
  const Tensor minus_log_u = exponential_(empty_like(concentration), {.generator = generator});
  return log(boosted) - minus_log_u * is_small / concentration;
}

}  // namespace

Dirichlet::Dirichlet(const Tensor& concentration, const DistributionOptions& options)
    : Distribution("Dirichlet", options) {
  const Op op(name());
  convert_parameters({{"concentration", concentration, concentration_}});
  check_vectors(concentration_, "concentration");
  if (validates()) require_all(concentration_ > 0, "concentration must be positive");
  set_sample_layout(concentration_, 1);
}

Tensor Dirichlet::draw(const Shape& shape, const RandomOptions& options) const {
  const DType dtype = concentration_.dtype();
  const Tensor logarithms =
      log_gamma_samples(expanded(widened(concentration_), shape), options.generator);
  // A share that rounded to 0 or 1 would have an infinite log-probability.
  return clamp(to(softmax(logarithms, -1), dtype), least_normal(dtype), 1 - epsilon_of(dtype) / 2);
}

void Dirichlet::check_support(const Tensor& value) const {
  // In half precision, rounding and the samples' clamp take a sum further from 1 than PyTorch's
  // limit of 1e-6.
  const double clamped = static_cast<double>(value.size(-1)) * least_normal(value.dtype());
  const double slack = 1e-6 + 2 * epsilon_of(value.dtype()) + clamped;
  require_all(logical_and(value >= 0, abs(row_totals(widened(value)) - 1) < slack),
              "a value of Dirichlet must be a vector of probabilities that add up to 1");
}

Tensor Dirichlet::log_density(const Tensor& value) const {
  return sum(xlogy(concentration_ - 1, value), -1) +
         (lgamma(sum(concentration_, -1)) - sum(lgamma(concentration_), -1));
}

Tensor Dirichlet::entropy() const {
  const Tensor total = sum(concentration_, -1);
  return sum(lgamma(concentration_) - (concentration_ - 1) * digamma(concentration_), -1) -
         lgamma(total) + (total - concentration_.size(-1)) * digamma(total);
}

Tensor Dirichlet::mean() const { return concentration_ / row_totals(concentration_); }

Tensor Dirichlet::mode() const {
  const Tensor excess = clamp_min(concentration_ - 1, 0);
  // If all concentrations are under 1, each corner is a mode. Like PyTorch, this gives the first.
  const Tensor first_corner = arange(excess.size(-1), {.device = excess.device()}) == 0;
  const Tensor weights = excess + logical_and(all(concentration_ < 1, -1, true), first_corner);
  return weights / row_totals(weights);
}

Tensor Dirichlet::variance() const {
  const Tensor total = row_totals(concentration_);
  return concentration_ * (total - concentration_) / (square(total) * (total + 1));
}

Beta::Beta(const Operand& concentration1, const Operand& concentration0,
           const DistributionOptions& options)
    : Distribution("Beta", options) {
  const Op op(name());
  broadcast_parameters({{"concentration1", concentration1, concentration1_},
                        {"concentration0", concentration0, concentration0_}});
  if (validates()) {
    require_all(concentration1_ > 0, "concentration1 must be positive");
    require_all(concentration0_ > 0, "concentration0 must be positive");
  }
  set_sample_layout(concentration1_);
}

Dirichlet Beta::as_dirichlet() const {
  return Dirichlet(stack({concentration1_, concentration0_}, -1), {.validate_args = false});
}

Tensor Beta::draw(const Shape& shape, const RandomOptions& options) const {
  const Shape sample_shape = std::span(shape).first(shape.size() - batch_shape().size());
  return contiguous(select(as_dirichlet().rsample(sample_shape, {options.generator}), -1, 0));
}

void Beta::check_support(const Tensor& value) const {
  require_all(is_probability(value), "a value of Beta must be from 0 to 1");
}

Tensor Beta::log_density(const Tensor& value) const {
  const Tensor log_beta =
      lgamma(concentration1_) + lgamma(concentration0_) - lgamma(concentration1_ + concentration0_);
  return xlogy(concentration1_ - 1, value) + xlog1py(concentration0_ - 1, -value) - log_beta;
}

Tensor Beta::entropy() const { return as_dirichlet().entropy(); }
Tensor Beta::mean() const { return concentration1_ / (concentration1_ + concentration0_); }
Tensor Beta::mode() const { return select(as_dirichlet().mode(), -1, 0); }
Tensor Beta::variance() const {
  const Tensor total = concentration1_ + concentration0_;
  return concentration1_ * concentration0_ / (square(total) * (total + 1));
}

}  // namespace wick::distributions
