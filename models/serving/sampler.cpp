#include "models/serving/sampler.hpp"

#include <wick/from_values.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <cmath>

#include "base/fail.hpp"
#include "models/transformer/precision.hpp"

namespace wick::models {

using std::int64_t;

Sampler::Sampler(const GenerateOptions& options)
    : temperature_(options.temperature.value_or(options.top_k || options.top_p ? 1 : 0)),
      top_k_(options.top_k.value_or(50)),
      top_p_(options.top_p.value_or(1)),
      penalty_(options.repetition_penalty.value_or(1)),
      generator_(options.generator) {
  if (!std::isfinite(temperature_) || temperature_ < 0)
    fail(ErrorKind::Value, "temperature must be 0 or more, not {}", temperature_);
  if (top_k_ < 0) fail(ErrorKind::Value, "top_k must be 0 or more, not {}", top_k_);
  if (!(top_p_ >= 0 && top_p_ <= 1))
    fail(ErrorKind::Value, "top_p must be from 0 to 1, not {}", top_p_);
  if (!std::isfinite(penalty_) || penalty_ <= 0)
    fail(ErrorKind::Value, "repetition_penalty must be above 0, not {}", penalty_);
}

Tensor Sampler::penalized(const Tensor& scores, std::span<const int64_t> seen) const {
  if (penalty_ == 1) return scores;
  const Tensor ids = tensor(seen, {.device = Device::cpu()});
  const Tensor old = scores.gather(0, ids);
  return scores.scatter(0, ids, where(old < 0, old * penalty_, old / penalty_));
}

int64_t Sampler::choose(const Tensor& logits, std::span<const int64_t> seen) const {
  const Tensor scores = penalized(at_least_float32(logits.to(Device::cpu())), seen);
  const auto [best, id] = scores.max(0);
  if (!std::isfinite(best.item<double>())) {
    fail(ErrorKind::Value, "a logit is {}: the weights are broken, or overflow in {}",
         best.item<double>(), logits.dtype());
  }
  return temperature_ == 0 ? id.item<int64_t>() : draw(scores, best.item<double>());
}

int64_t Sampler::draw(const Tensor& scores, double best) const {
  // Subtracting the largest logit keeps `exp` from overflowing, however low the temperature is.
  const auto weights_of = [&](const Tensor& x) {
    return exp((x.to(DType::Float64) - best) / temperature_);
  };
  const auto sample_index = [&](const Tensor& weights) {
    return multinomial(weights, 1, {.generator = generator_}).item<int64_t>();
  };
  const int64_t count = top_k_ > 0 ? std::min(top_k_, scores.numel()) : scores.numel();
  if (count == scores.numel() && top_p_ == 1) return sample_index(weights_of(scores));

  const auto [values, ids] = topk(scores, count);
  const Tensor weights = weights_of(values);
  const Tensor sums = weights.cumsum(0);
  const auto below_top_p = (sums < sums[-1] * top_p_).sum().item<int64_t>();
  return ids[sample_index(weights.narrow(0, 0, below_top_p + 1))].item<int64_t>();
}

}  // namespace wick::models
