#include "models/serving/sampler.hpp"

#include "support/testing.hpp"

namespace wick::models {
namespace {

/// Samples as transformers' logits processors do, by sorting the whole vocabulary.
int64_t drawn_by_sorting(const Tensor& logits, const GenerateOptions& options) {
  const int64_t count = *options.top_k == 0 ? logits.numel() : *options.top_k;
  auto [values, ids] = topk(logits, count);
  const bool cuts_by_rank = count < logits.numel() || *options.top_p < 1;
  if (!cuts_by_rank) {
    values = logits;
    ids = arange(count, {.device = Device::cpu()});
  }
  Tensor shares = softmax(values.to(DType::Float64) / *options.temperature, 0);
  if (*options.top_p < 1) shares = shares * (shares.cumsum(0) - shares < *options.top_p);
  shares = shares * (shares >= shares.max() * *options.min_p);
  return ids[multinomial(shares, 1, {.generator = options.generator}).item<int64_t>()]
      .item<int64_t>();
}

TEST(Sampler, DrawsWhatSortingTheVocabularyWould) {
  const Generator source(3);
  for (int trial = 0; trial < 360; ++trial) {
    Tensor logits = randn({1001}, {source, DType::Float32, Device::cpu()}) * 3;
    // Rounding makes ties, which go to the lower id.
    if (trial % 5 == 0) logits = logits.round();
    if (trial % 7 == 0)
      logits = where(logits > 4, -std::numeric_limits<double>::infinity(), logits);
    GenerateOptions options{.temperature = std::array{0.7, 4.0}[trial % 2],
                            .top_k = std::array{0, 5, 700}[trial / 2 % 3],
                            .top_p = std::array{1.0, 0.93, 0.31}[trial / 6 % 3],
                            .generator = Generator(trial),
                            .min_p = std::array{0.0, 0.11}[trial / 18 % 2]};
    const int64_t drawn = Sampler(options).choose(logits, {});
    options.generator = Generator(trial);
    ASSERT_EQ(drawn, drawn_by_sorting(logits, options)) << trial;
  }
}

TEST(Sampler, PresenceAndFrequencyCountOnlyGeneratedTokens) {
  const Sampler sampler({.repetition_penalty = 2, .presence_penalty = 0.5, .frequency_penalty = 1},
                        2);
  const std::array<int64_t, 5> seen{0, 1, 1, 2, 2};
  EXPECT_THAT(sampler.penalized(tensor({8.0, 8.0, 8.0, 8.0}), seen),
              HasValues({4.0, 2.5, 1.5, 8.0}));
}

TEST(Sampler, RefusesMinPAndPenaltiesOutOfRange) {
  EXPECT_FAILS(Sampler({.min_p = 1.5}), Value, "min_p must be from 0 to 1");
  EXPECT_FAILS(Sampler({.presence_penalty = kNaN}), Value, "presence_penalty must be from -2 to 2");
  EXPECT_FAILS(Sampler({.frequency_penalty = -3}), Value, "frequency_penalty");
}

TEST(Sampler, LogProbabilitiesListTheLikeliestPossibleTokens) {
  const Tensor logits = tensor({0.2, 0.5, 0.0, 0.3}).log() + 9;
  const StepLogProbs two = log_probs_of(logits, 0, 2);
  EXPECT_NEAR(two.chosen, std::log(0.2), 1e-5);
  EXPECT_EQ(two.top_ids, (std::vector<int64_t>{1, 3}));
  EXPECT_NEAR(two.top.at(1), std::log(0.3), 1e-5);
  EXPECT_EQ(log_probs_of(logits, 0, INT64_MAX).top_ids, (std::vector<int64_t>{1, 3, 0}));
  EXPECT_TRUE(log_probs_of(logits, 0, 0).top.empty());
}

}  // namespace
}  // namespace wick::models
