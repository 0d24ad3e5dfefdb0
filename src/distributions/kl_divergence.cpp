// KL divergences in closed form. A pair of one family has a formula of its own. A pair of two
// continuous families is the cross-entropy, written in p's moments, less p's entropy.
#include "distributions/parameters.hpp"

namespace wick::distributions {
namespace {

template <class Family>
const Family* as(const Distribution& distribution) {
  return dynamic_cast<const Family*>(&distribution);
}

template <class... Families>
bool is_one_of(const Distribution& distribution) {
  return ((as<Families>(distribution) != nullptr) || ...);
}

/// The divergence of two exponential distributions whose rates have this ratio.
Tensor ratio_divergence(const Tensor& ratio) { return ratio - 1 - log(ratio); }

Tensor infinite_divergence(const Distribution& p, const Distribution& q) {
  return full_like(p.mean() + q.mean(), HUGE_VAL);
}

/// The mean of log(x) over the interval. A part below 0 is left out, and the caller masks it.
Tensor mean_log_between(const Tensor& low, const Tensor& high) {
  return (entr(clamp_min(low, 0)) - entr(clamp_min(high, 0))) / (high - low) - 1;
}

/// The mean of log(x) for a Uniform, an Exponential or a Beta.
Tensor mean_log(const Distribution& p) {
  if (const auto* uniform = as<Uniform>(p))
    return mean_log_between(uniform->low(), uniform->high());
  if (const auto* beta = as<Beta>(p)) {
    return digamma(beta->concentration1()) -
           digamma(beta->concentration1() + beta->concentration0());
  }
  return log(p.mean()) - std::numbers::egamma;
}

/// The mean of -log q(x) over p, for a p that has the support of a Gamma or a part of it.
Tensor cross_entropy_to_positive(const Distribution& p, const Distribution& q) {
  if (const auto* gamma = as<Gamma>(q)) {
    const Tensor& concentration = gamma->concentration();
    return lgamma(concentration) - concentration * log(gamma->rate()) + gamma->rate() * p.mean() -
           (concentration - 1) * mean_log(p);
  }
  const Tensor& rate = dynamic_cast<const Exponential&>(q).rate();
  return rate * p.mean() - log(rate);
}

Tensor uniform_to_beta(const Uniform& p, const Beta& q) {
  const Tensor& ones = q.concentration1();
  const Tensor& zeros = q.concentration0();
  const Tensor cross_entropy = lgamma(ones) + lgamma(zeros) - lgamma(ones + zeros) -
                               (ones - 1) * mean_log(p) -
                               (zeros - 1) * mean_log_between(1 - p.high(), 1 - p.low());
  return where(logical_or(p.low() < 0, p.high() > 1), HUGE_VAL, cross_entropy - p.entropy());
}

/// Takes two different families among Normal, Uniform, Exponential, Gamma and Beta. The divergence
/// is infinite wherever p has mass outside the support of q.
Tensor between_continuous(const Distribution& p, const Distribution& q) {
  if (const auto* normal = as<Normal>(q)) {
    const Tensor spread = (p.variance() + square(p.mean() - normal->loc())) / normal->variance();
    return spread / 2 + log(normal->scale()) + kHalfLogTwoPi - p.entropy();
  }
  const auto* uniform = as<Uniform>(p);
  if (is_one_of<Exponential, Gamma>(q) && !is_one_of<Normal>(p)) {
    const Tensor finite = cross_entropy_to_positive(p, q) - p.entropy();
    return uniform != nullptr ? where(uniform->low() < 0, HUGE_VAL, finite) : finite;
  }
  if (const auto* beta = as<Beta>(q); beta != nullptr && uniform != nullptr)
    return uniform_to_beta(*uniform, *beta);
  if (const auto* range = as<Uniform>(q); range != nullptr && is_one_of<Beta>(p)) {
    return where(logical_or(range->low() > 0, range->high() < 1), HUGE_VAL,
                 range->entropy() - p.entropy());
  }
  return infinite_divergence(p, q);
}

}  // namespace

/// The divergences within each family that has one.
struct Divergences {
  /// `exp` is one-to-one, so LogNormal has the divergence of Normal.
  template <class Family>
    requires std::same_as<Family, Normal> || std::same_as<Family, LogNormal>
  static Tensor of(const Family& p, const Family& q) {
    return (ratio_divergence(square(p.scale() / q.scale())) +
            square((p.loc() - q.loc()) / q.scale())) /
           2;
  }

  static Tensor of(const Uniform& p, const Uniform& q) {
    return where(logical_or(p.low() < q.low(), p.high() > q.high()), HUGE_VAL,
                 q.entropy() - p.entropy());
  }

  static Tensor of(const Exponential& p, const Exponential& q) {
    return ratio_divergence(q.rate() / p.rate());
  }

  static Tensor of(const Gamma& p, const Gamma& q) {
    const Tensor& own = p.concentration();
    const Tensor& other = q.concentration();
    const Tensor ratio = q.rate() / p.rate();
    return (own - other) * digamma(own) + (lgamma(other) - lgamma(own)) + own * (ratio - 1) -
           other * log(ratio);
  }

  static Tensor of(const Dirichlet& p, const Dirichlet& q) {
    const Tensor& own = p.concentration();
    const Tensor& other = q.concentration();
    const Tensor total = sum(own, -1);
    const Tensor mean_logs = digamma(own) - unsqueeze(digamma(total), -1);
    return lgamma(total) - lgamma(sum(other, -1)) +
           sum(lgamma(other) - lgamma(own) + (own - other) * mean_logs, -1);
  }

  static Tensor of(const Poisson& p, const Poisson& q) {
    return xlogy(p.rate(), p.rate()) - xlogy(p.rate(), q.rate()) + (q.rate() - p.rate());
  }

  static Tensor of(const Beta& p, const Beta& q) { return of(p.as_dirichlet(), q.as_dirichlet()); }
  static Tensor of(const Bernoulli& p, const Bernoulli& q) { return p.divergence_to(q); }
  static Tensor of(const Categorical& p, const Categorical& q) { return p.divergence_to(q); }
  static Tensor of(const MultivariateNormal& p, const MultivariateNormal& q) {
    return p.divergence_to(q);
  }

  /// Returns an undefined tensor unless both are of the same one of these families.
  template <class Family, class... Others>
  static Tensor within(const Distribution& p, const Distribution& q) {
    const auto* first = as<Family>(p);
    const auto* second = as<Family>(q);
    if (first != nullptr && second != nullptr) return of(*first, *second);
    if constexpr (sizeof...(Others) > 0) return within<Others...>(p, q);
    return {};
  }
};

Tensor kl_divergence(const Distribution& p, const Distribution& q) {
  const Op op("kl_divergence");
  if (p.event_shape() != q.event_shape()) {
    fail(ErrorKind::Shape, "the events of {} are {}, but those of {} are {}", p.name(),
         p.event_shape(), q.name(), q.event_shape());
  }
  if (!can_broadcast(p.batch_shape(), q.batch_shape())) {
    fail(ErrorKind::Shape, "the batches {} and {} do not broadcast", p.batch_shape(),
         q.batch_shape());
  }
  Tensor own = Divergences::within<Normal, Categorical, MultivariateNormal, Bernoulli, LogNormal,
                                   Uniform, Exponential, Gamma, Beta, Dirichlet, Poisson>(p, q);
  if (own.defined()) return own;
  constexpr auto kIsContinuous = is_one_of<Normal, Uniform, Exponential, Gamma, Beta>;
  if (kIsContinuous(p) && kIsContinuous(q)) return between_continuous(p, q);
  if (is_one_of<Bernoulli>(p) && is_one_of<Poisson>(q))
    return q.mean() - xlogy(p.mean(), q.mean()) - p.entropy();
  if (is_one_of<Poisson>(p) && is_one_of<Bernoulli>(q)) return infinite_divergence(p, q);
  fail(ErrorKind::Value,
       "there is no formula for {} and {}: estimate it as the mean of "
       "p.log_prob(x) - q.log_prob(x) over samples x of p",
       p.name(), q.name());
}

}  // namespace wick::distributions
