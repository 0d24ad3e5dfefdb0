// The distributions of whole numbers: Bernoulli, categorical and Poisson.
#include "distributions/parameters.hpp"

namespace wick::distributions {
namespace {

/// Keeps probabilities an epsilon away from 0 and 1, as PyTorch does, so that their logits and the
/// gradients of those are finite.
Tensor away_from_certainty(const Tensor& probs) {
  const double epsilon = epsilon_of(probs.dtype());
  return clamp(probs, epsilon, 1 - epsilon);
}

/// One outcome's term of a KL divergence. `q_excludes` marks where q gives it no chance at all.
Tensor outcome_divergence(const Tensor& p, const Tensor& log_p, const Tensor& log_q,
                          const Tensor& q_excludes) {
  const Tensor log_ratio = where(logical_or(p == 0, q_excludes), 0, log_p - log_q);
  return where(logical_and(p != 0, q_excludes), HUGE_VAL, p * log_ratio);
}

}  // namespace

Bernoulli::Bernoulli(const Operand& parameter, bool is_logits, const DistributionOptions& options)
    : Distribution("Bernoulli", options), is_logits_(is_logits) {
  const Op op(name());
  convert_parameters({{is_logits ? "logits" : "probs", parameter, parameter_}});
  if (validates() && is_logits) require_all(is_not_nan(parameter_), "logits cannot be NaN");
  if (validates() && !is_logits)
    require_all(is_probability(detach(parameter_)), "probs must be from 0 to 1");
  set_sample_layout(parameter_);
}

Bernoulli::Bernoulli(const Operand& probs, const DistributionOptions& options)
    : Bernoulli(probs, /*is_logits=*/false, options) {}

Bernoulli Bernoulli::from_logits(const Operand& logits, const DistributionOptions& options) {
  return {logits, /*is_logits=*/true, options};
}

Tensor Bernoulli::probs() const { return is_logits_ ? sigmoid(parameter_) : parameter_; }

Tensor Bernoulli::logits() const {
  return is_logits_ ? parameter_ : logit(away_from_certainty(parameter_));
}

Tensor Bernoulli::draw(const Shape& shape, const RandomOptions& options) const {
  return bernoulli(expanded(probs(), shape), {options.generator});
}

void Bernoulli::check_support(const Tensor& value) const {
  require_all(logical_or(value == 0, value == 1), "a value of Bernoulli must be 0 or 1");
}

Tensor Bernoulli::log_density(const Tensor& value) const {
  const Tensor odds = logits();
  return weighted(value, log_sigmoid(odds)) + weighted(1 - value, log_sigmoid(-odds));
}

Tensor Bernoulli::entropy() const { return -log_density(probs()); }
Tensor Bernoulli::mean() const { return probs(); }

Tensor Bernoulli::mode() const {
  const Tensor p = probs();
  return where(p == 0.5, NAN, to(p > 0.5, p.dtype()));
}

Tensor Bernoulli::variance() const {
  const Tensor p = probs();
  return p * (1 - p);
}

Tensor Bernoulli::divergence_to(const Bernoulli& q) const {
  const Tensor p = probs();
  const Tensor p_odds = logits();
  const Tensor q_odds = q.logits();
  // The parameter decides what is impossible, since the sigmoid of a finite logit can round to 1.
  const Tensor excludes_one = q.parameter_ == (q.is_logits_ ? -HUGE_VAL : 0);
  const Tensor excludes_zero = q.parameter_ == (q.is_logits_ ? HUGE_VAL : 1);
  return outcome_divergence(p, log_sigmoid(p_odds), log_sigmoid(q_odds), excludes_one) +
         outcome_divergence(1 - p, log_sigmoid(-p_odds), log_sigmoid(-q_odds), excludes_zero);
}

Categorical::Categorical(const Tensor& parameter, bool is_logits,
                         const DistributionOptions& options)
    : Distribution("Categorical", options), is_logits_(is_logits) {
  const Op op(name());
  const char* parameter_name = is_logits ? "logits" : "probs";
  Tensor given;
  convert_parameters({{parameter_name, parameter, given}});
  check_vectors(given, parameter_name);
  parameter_ = is_logits ? log_softmax(given, -1) : given / sum(given, -1, /*keepdim=*/true);
  if (validates() && is_logits) {
    require_all(is_not_nan(parameter_),
                "logits cannot be NaN or plus infinity, and each row needs one that is finite");
  } else if (validates()) {
    require_all(logical_and(given >= 0, is_not_nan(parameter_)),
                "probs must be finite and not negative, and each row needs one that is positive");
  }
  set_sample_layout(empty(leading(given, 1), {DType::Int64, given.device()}));
}

Categorical::Categorical(const Tensor& probs, const DistributionOptions& options)
    : Categorical(probs, /*is_logits=*/false, options) {}

Categorical Categorical::from_logits(const Tensor& logits, const DistributionOptions& options) {
  return {logits, /*is_logits=*/true, options};
}

Tensor Categorical::probs() const { return is_logits_ ? exp(parameter_) : parameter_; }

Tensor Categorical::logits() const {
  return is_logits_ ? parameter_ : log(away_from_certainty(parameter_));
}

Tensor Categorical::draw(const Shape& shape, const RandomOptions& options) const {
  if (shape.numel() == 0) return empty(shape, {options.dtype, options.device});
  const Tensor weights = reshape(probs(), {-1, parameter_.size(-1)});
  const Tensor rows = multinomial(weights, shape.numel() / weights.size(0),
                                  {.replacement = true, .generator = options.generator});
  return view(contiguous(t(rows)), shape);
}

void Categorical::check_support(const Tensor& value) const {
  require_all(logical_and(is_count(value), value < parameter_.size(-1)),
              "a value of Categorical must be a whole number from 0 to the last category");
}

Tensor Categorical::log_density(const Tensor& value) const {
  // All samples gather from one table, so that its gradient is not copied for each sample.
  const Shape shape = broadcast_shapes(value.shape(), batch_shape());
  const std::size_t batch_dims = batch_shape().size();
  const Shape samples = std::span(shape).first(shape.size() - batch_dims);
  const Shape batch = std::span(shape).last(batch_dims);
  const int64_t categories = parameter_.size(-1);
  const Tensor table =
      reshape(expanded(logits(), followed_by(batch, {categories})), {batch.numel(), categories});
  const Tensor index =
      reshape(expanded(to(value, DType::Int64), shape), {samples.numel(), batch.numel()});
  return reshape(gather(t(table), 0, index), shape);
}

Tensor Categorical::entropy() const { return -sum(weighted(probs(), logits()), -1); }

// Categories are names, not numbers, so they have no moments.
Tensor Categorical::mean() const {
  return full(batch_shape(), NAN, {parameter_.dtype(), parameter_.device()});
}
Tensor Categorical::variance() const { return mean(); }
Tensor Categorical::mode() const { return argmax(parameter_, -1); }

Tensor Categorical::divergence_to(const Categorical& q) const {
  if (parameter_.size(-1) != q.parameter_.size(-1)) {
    fail(ErrorKind::Shape, "p has {} categories, but q has {}", parameter_.size(-1),
         q.parameter_.size(-1));
  }
  const Tensor excluded = q.parameter_ == (q.is_logits_ ? -HUGE_VAL : 0);
  return sum(outcome_divergence(probs(), logits(), q.logits(), excluded), -1);
}

Poisson::Poisson(const Operand& rate, const DistributionOptions& options)
    : Distribution("Poisson", options) {
  const Op op(name());
  convert_parameters({{"rate", rate, rate_}});
  if (validates()) require_all(rate_ >= 0, "rate cannot be negative or NaN");
  set_sample_layout(rate_);
}

Tensor Poisson::draw(const Shape& shape, const RandomOptions& options) const {
  return poisson(expanded(rate_, shape), {options.generator});
}

void Poisson::check_support(const Tensor& value) const {
  require_all(is_count(value), "a value of Poisson must be a whole number, 0 or more");
}

Tensor Poisson::log_density(const Tensor& value) const {
  return xlogy(value, rate_) - rate_ - lgamma(value + 1);
}

Tensor Poisson::mean() const { return rate_; }
Tensor Poisson::mode() const { return floor(rate_); }
Tensor Poisson::variance() const { return rate_; }

}  // namespace wick::distributions
