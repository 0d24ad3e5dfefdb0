// Finds tokens by their rank without sorting the vocabulary. Of equal scores, the lower id is
// first.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace wick::models {

struct Candidate {
  float score;
  std::int64_t id;
};

/// Returns the `count` best tokens in order, leaving out any whose score is -inf. If a score is
/// NaN, it returns that token alone.
[[nodiscard]] std::vector<Candidate> best_tokens(std::span<const float> scores, std::int64_t count);

/// The cumulative weights of all tokens in order of rank. It is a histogram of the weights, in
/// which only the bucket that a query lands in is sorted.
class RankedWeights {
 public:
  struct Place {
    std::int64_t id;
    /// The weight of this token and of all the better ones.
    double sum;
  };

  /// The weights rise with the scores, from 0 to exactly 1. Both lists must outlive it.
  RankedWeights(std::span<const float> scores, std::span<const double> weights);

  [[nodiscard]] double total() const { return total_; }
  /// The first token at which the cumulative weight reaches `sum`.
  [[nodiscard]] Place reaching(double sum) const;

 private:
  std::span<const float> scores_;
  std::span<const double> weights_;
  std::vector<std::uint16_t> buckets_;
  std::vector<double> bucket_weights_;
  double total_ = 0;
};

}  // namespace wick::models
