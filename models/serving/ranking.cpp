#include "models/serving/ranking.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

namespace wick::models {
namespace {

using std::int64_t;

constexpr auto kRanksBefore = [](const Candidate& a, const Candidate& b) {
  return a.score > b.score || (a.score == b.score && a.id < b.id);
};

/// A bucket is a weight's exponent and its first 6 bits, so these cover weights down to 2^-64.
constexpr std::uint64_t kWeightBuckets = 4096;

std::uint16_t bucket_of(double weight) {
  const std::uint64_t below_one =
      std::bit_cast<std::uint64_t>(1.0) - std::bit_cast<std::uint64_t>(weight);
  return static_cast<std::uint16_t>(std::min(below_one >> 46U, kWeightBuckets - 1));
}

constexpr std::size_t kChunk = 64;

/// Few chunks have a token above the threshold, and the fixed size lets this test be vectorised.
bool are_all_at_most(std::span<const float, kChunk> chunk, float threshold) {
  int all = -1;
  for (std::size_t i = 0; i < kChunk; ++i) all &= chunk[i] <= threshold ? -1 : 0;
  return all != 0;
}

}  // namespace

std::vector<Candidate> best_tokens(std::span<const float> scores, int64_t count) {
  std::vector<Candidate> best;
  float threshold = -std::numeric_limits<float>::infinity();
  const auto prune = [&] {
    std::nth_element(best.begin(), best.begin() + (count - 1), best.end(), kRanksBefore);
    best.resize(count);
    threshold = best.back().score;
  };
  for (std::size_t start = 0; start < scores.size(); start += kChunk) {
    const auto chunk = scores.subspan(start, std::min(kChunk, scores.size() - start));
    if (chunk.size() == kChunk && are_all_at_most(chunk.first<kChunk>(), threshold)) continue;
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      if (chunk[i] <= threshold) continue;
      best.push_back({chunk[i], static_cast<int64_t>(start + i)});
      if (std::isnan(chunk[i])) return {best.back()};
    }
    if (std::ssize(best) / 2 >= count) prune();
  }
  if (std::ssize(best) > count) prune();
  std::sort(best.begin(), best.end(), kRanksBefore);
  return best;
}

RankedWeights::RankedWeights(std::span<const float> scores, std::span<const double> weights)
    : scores_(scores),
      weights_(weights),
      buckets_(weights.size()),
      bucket_weights_(kWeightBuckets) {
  for (std::size_t id = 0; id < weights.size(); ++id) {
    buckets_[id] = bucket_of(weights[id]);
    bucket_weights_[buckets_[id]] += weights[id];
  }
  total_ = std::accumulate(bucket_weights_.begin(), bucket_weights_.end(), 0.0);
}

RankedWeights::Place RankedWeights::reaching(double sum) const {
  sum = std::min(sum, total_);
  std::uint16_t bucket = 0;
  Place place{0, 0};
  while (place.sum + bucket_weights_[bucket] < sum) place.sum += bucket_weights_[bucket++];

  std::vector<Candidate> members;
  for (auto at = buckets_.begin(); (at = std::find(at, buckets_.end(), bucket)) != buckets_.end();
       ++at) {
    const int64_t id = at - buckets_.begin();
    if (weights_[id] > 0) members.push_back({scores_[id], id});
  }
  std::sort(members.begin(), members.end(), kRanksBefore);
  for (const Candidate& member : members) {
    place = {member.id, place.sum + weights_[member.id]};
    if (place.sum >= sum) break;
  }
  return place;
}

}  // namespace wick::models
