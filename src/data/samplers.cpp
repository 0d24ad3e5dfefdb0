#include <wick/data.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/op.hpp"

namespace wick::data {
namespace {

/// Draws `count` uniform numbers from [0, 1).
std::vector<double> uniform_draws(int64_t count, const Generator& generator) {
  return rand({count}, {generator, DType::Float64, Device::cpu()}).to_vector<double>();
}

Sampler::Draw with_replacement(std::vector<double> weights, int64_t count) {
  // With the largest weight at 1, the sum neither overflows nor is subnormal, so no draw rounds up
  // to it.
  const double largest = std::ranges::max(weights);
  for (double& weight : weights) weight /= largest;
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  return [ends = std::move(weights), count](const Generator& generator) {
    std::vector<int64_t> indices;
    for (const double draw : uniform_draws(count, generator))
      indices.push_back(std::ranges::upper_bound(ends, draw * ends.back()) - ends.begin());
    return indices;
  };
}

/// Weighted sampling by the Efraimidis-Spirakis method: each example draws an exponential time with
/// its weight as the rate, and the earliest win. That equals drawing one at a time from the rest.
Sampler::Draw without_replacement(std::vector<double> weights, int64_t count) {
  return [weights = std::move(weights), count](const Generator& generator) {
    const std::vector<double> draws = uniform_draws(std::ssize(weights), generator);
    std::vector<std::pair<double, int64_t>> log_waits;
    for (int64_t i = 0; i < std::ssize(weights); ++i) {
      if (weights[i] > 0)
        log_waits.emplace_back(std::log(-std::log1p(-draws[i])) - std::log(weights[i]), i);
    }
    std::ranges::partial_sort(log_waits, log_waits.begin() + count);
    std::vector<int64_t> indices;
    for (int64_t i = 0; i < count; ++i) indices.push_back(log_waits[i].second);
    return indices;
  };
}

Sampler::Draw weighted_draw(const Tensor& given, int64_t count, bool replacement) {
  const Op op("WeightedRandomSampler");
  if (given.dim() != 1) fail(ErrorKind::Shape, "the weights must be 1-d, not {}", given.shape());
  if (is_complex(given.dtype()))
    fail(ErrorKind::DType, "the weights must be real, not {}", given.dtype());
  if (count < 1) fail(ErrorKind::Value, "num_samples must be positive, not {}", count);
  std::vector<double> weights = given.to_vector<double>();
  int64_t positive = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (!(weights[i] >= 0 && std::isfinite(weights[i])))
      fail(ErrorKind::Value, "weight {} is {}: it must be finite, and 0 or more", i, weights[i]);
    positive += weights[i] > 0 ? 1 : 0;
  }
  if (positive == 0) fail(ErrorKind::Value, "no weight is positive");
  if (replacement) return with_replacement(std::move(weights), count);
  if (count > positive) {
    fail(ErrorKind::Value, "{} samples without replacement need as many positive weights, not {}",
         count, positive);
  }
  return without_replacement(std::move(weights), count);
}

}  // namespace

Sampler::Sampler(int64_t size, Draw draw) : size_(size), draw_(std::move(draw)) {
  const Op op("Sampler");
  if (size < 0) fail(ErrorKind::Value, "the size cannot be negative, as {} is", size);
  if (!draw_) fail(ErrorKind::Value, "the function is empty");
}

std::vector<int64_t> Sampler::draw(const Generator& generator) const {
  std::vector<int64_t> indices = draw_(generator);
  if (std::ssize(indices) != size_)
    fail(ErrorKind::Value, "a sampler of size {} gave {} indices", size_, indices.size());
  return indices;
}

WeightedRandomSampler::WeightedRandomSampler(const Tensor& weights, int64_t num_samples,
                                             const WeightedRandomSamplerOptions& options)
    : Sampler(num_samples, weighted_draw(weights, num_samples, options.replacement)) {}

}  // namespace wick::data
