#include "models/serving/sampler.hpp"

#include <wick/ops.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/fail.hpp"

namespace wick::models {
namespace {

using std::int64_t;

/// This copies nothing if the logits are already dense float32 on the CPU.
Tensor host_scores(const Tensor& logits) {
  return logits.detach().to(Device::cpu(), DType::Float32).contiguous();
}

template <class T>
std::span<const T> elements_of(const Tensor& dense) {
  return {dense.const_data_ptr<T>(), static_cast<std::size_t>(dense.numel())};
}

/// Returns from 1 to `count` tokens, all with finite scores.
std::vector<Candidate> best_finite(const Tensor& scores, int64_t count, DType model_dtype) {
  std::vector<Candidate> best = best_tokens(elements_of<float>(scores), count);
  const float first = best.empty() ? -std::numeric_limits<float>::infinity() : best[0].score;
  if (!std::isfinite(first)) {
    fail(ErrorKind::Value, "a logit is {}: the weights are broken, or overflow in {}", first,
         model_dtype);
  }
  return best;
}

}  // namespace

Sampler::Sampler(const GenerateOptions& options, int64_t prompt_length)
    : temperature_(
          options.temperature.value_or(options.top_k || options.top_p || options.min_p ? 1 : 0)),
      top_k_(options.top_k.value_or(50)),
      top_p_(options.top_p.value_or(1)),
      min_p_(options.min_p.value_or(0)),
      repetition_penalty_(options.repetition_penalty.value_or(1)),
      presence_penalty_(options.presence_penalty.value_or(0)),
      frequency_penalty_(options.frequency_penalty.value_or(0)),
      prompt_length_(prompt_length),
      generator_(options.generator) {
  if (!std::isfinite(temperature_) || temperature_ < 0)
    fail(ErrorKind::Value, "temperature must be 0 or more, not {}", temperature_);
  if (top_k_ < 0) fail(ErrorKind::Value, "top_k must be 0 or more, not {}", top_k_);
  for (const auto& [name, value] : {std::pair{"top_p", top_p_}, {"min_p", min_p_}}) {
    if (!(value >= 0 && value <= 1))
      fail(ErrorKind::Value, "{} must be from 0 to 1, not {}", name, value);
  }
  if (!std::isfinite(repetition_penalty_) || repetition_penalty_ <= 0)
    fail(ErrorKind::Value, "repetition_penalty must be above 0, not {}", repetition_penalty_);
  for (const auto& [name, value] : {std::pair{"presence_penalty", presence_penalty_},
                                    {"frequency_penalty", frequency_penalty_}}) {
    if (!(value >= -2 && value <= 2))
      fail(ErrorKind::Value, "{} must be from -2 to 2, not {}", name, value);
  }
}

Tensor Sampler::penalized(const Tensor& scores, std::span<const int64_t> seen) const {
  if (repetition_penalty_ == 1 && presence_penalty_ == 0 && frequency_penalty_ == 0) return scores;
  const Tensor given = host_scores(scores);
  Tensor result = given.clone();
  const std::span<const float> before = elements_of<float>(given);
  auto* const after = result.data_ptr<float>();
  const auto factor = static_cast<float>(repetition_penalty_);
  for (const int64_t id : seen) {
    if (id < 0 || id >= std::ssize(before))
      fail(ErrorKind::Index, "the text has the id {}, but there are {} logits", id, before.size());
    after[id] = before[id] < 0 ? before[id] * factor : before[id] / factor;
  }
  std::vector<bool> is_present(before.size());
  for (const int64_t id : seen.subspan(std::min<std::size_t>(prompt_length_, seen.size()))) {
    after[id] -= static_cast<float>(frequency_penalty_ + (is_present[id] ? 0 : presence_penalty_));
    is_present[id] = true;
  }
  return result;
}

int64_t Sampler::choose(const Tensor& logits, std::span<const int64_t> seen) const {
  const Tensor scores = penalized(host_scores(logits), seen);
  const bool has_top_k = top_k_ > 0 && top_k_ < scores.numel();
  const std::vector<Candidate> best =
      best_finite(scores, has_top_k && !is_greedy() ? top_k_ : 1, logits.dtype());
  if (is_greedy()) return best[0].id;
  return has_top_k ? draw_among(best) : draw_from_all(scores, best[0].score);
}

double Sampler::uniform() const {
  return rand({1}, {generator_, DType::Float64, Device::cpu()}).item<double>();
}

// A token's weight is its probability over that of the best, which keeps `exp` from overflowing
// however low the temperature is. Top-p and min-p each keep the best tokens up to some rank, so
// together they keep the smaller of their two sums.
int64_t Sampler::draw_among(std::span<const Candidate> best) const {
  std::vector<double> sums;
  double total = 0;
  double above_min_p = 0;
  for (const Candidate& token : best) {
    const double weight = std::exp((double{token.score} - best[0].score) / temperature_);
    sums.push_back(total += weight);
    if (weight >= min_p_) above_min_p = total;
  }
  const double kept = std::min(*std::ranges::lower_bound(sums, total * top_p_), above_min_p);
  return best[std::ranges::upper_bound(sums, uniform() * kept) - sums.begin()].id;
}

int64_t Sampler::draw_from_all(const Tensor& scores, double best) const {
  const Tensor all = scores.to(DType::Float64).sub_(best).div_(temperature_).exp_();
  const std::span<const double> weights = elements_of<double>(all);
  const auto add_if_kept = [&](double sum, double weight) {
    return sum + (weight >= min_p_ ? weight : 0);
  };
  const auto above_min_p = [&] {
    return std::accumulate(weights.begin(), weights.end(), 0.0, add_if_kept);
  };
  if (top_p_ < 1) {
    const RankedWeights ranked(elements_of<float>(scores), weights);
    double kept = ranked.reaching(ranked.total() * top_p_).sum;
    if (min_p_ > 0) kept = std::min(kept, above_min_p());
    return ranked.reaching(uniform() * kept).id;
  }
  // The draw is below the total, which these same additions reach, so the loop ends in range.
  const double draw = uniform() * above_min_p();
  int64_t id = 0;
  for (double sum = add_if_kept(0, weights[0]); sum <= draw;) sum = add_if_kept(sum, weights[++id]);
  return id;
}

StepLogProbs log_probs_of(const Tensor& logits, int64_t chosen, int64_t alternatives) {
  const Tensor scores = log_softmax(host_scores(logits), 0);
  StepLogProbs result;
  result.chosen = scores[chosen].item<double>();
  if (alternatives <= 0) return result;
  for (const Candidate& token : best_finite(scores, alternatives, logits.dtype())) {
    result.top_ids.push_back(token.id);
    result.top.push_back(token.score);
  }
  return result;
}

}  // namespace wick::models
