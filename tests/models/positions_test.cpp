// RoPE and its scalings, and T5's relative position bias.
#include <cmath>

#include "models/transformer/relative_bias.hpp"
#include "models/transformer/rotary_embedding.hpp"
#include "support/testing.hpp"

namespace wick::models {
namespace {

Tensor positive_frequencies(const RopeSpec& rope, int64_t length = 0) {
  return rotary_frequencies(rope, length, test_device()).narrow(0, rope.dim / 2, rope.dim / 2);
}

TEST(RotaryEmbedding, TurnsEachFeatureWithItsMatchInTheOtherHalf) {
  const RotaryEmbedding rotate(rotary_frequencies({.dim = 4, .theta = 100}, 0, test_device()),
                               tensor({{2}}));
  EXPECT_THAT(rotate(tensor({1.0, 0.0, 0.0, 1.0}).view({1, 1, 1, 4})),
              HasValues({std::cos(2), -std::sin(0.2), std::sin(2), std::cos(0.2)}, 1e-6));
}

TEST(RotaryEmbedding, LeavesTheFeaturesBeyondItsOwnAlone) {
  const RotaryEmbedding rotate(rotary_frequencies({.dim = 2}, 0, test_device()), tensor({{1}}), 3);
  EXPECT_THAT(rotate(tensor({1.0, 0.0, 5.0, 7.0}).view({1, 1, 1, 4})),
              HasValues({3 * std::cos(1), 3 * std::sin(1), 5, 7}, 1e-6));
}

TEST(RotaryEmbedding, ScalingSlowsAllFrequenciesOrTheLowOnes) {
  const auto frequencies = [](RopeScaling scaling) {
    return positive_frequencies({scaling, 6, 1000, 8, 128});
  };
  EXPECT_THAT(frequencies(RopeScaling::Linear), HasValues({0.125, 0.0125, 0.00125}, 1e-7));
  // The middle one turns 2.037 times in 128 positions, so it keeps 1.037 / 3 of its old value.
  EXPECT_THAT(frequencies(RopeScaling::Llama3), HasValues({1, 0.0427512, 0.00125}, 1e-7));
  // YaRN's ramp runs from pair 0 to pair 2, so the middle one is halfway.
  EXPECT_THAT(frequencies(RopeScaling::Yarn), HasValues({1, 0.05625, 0.00125}, 1e-7));
}

TEST(RotaryEmbedding, SomeScalingsStartPastTheOriginalLength) {
  const RopeSpec dynamic{RopeScaling::Dynamic, 4, 100, 2, 10};
  EXPECT_THAT(positive_frequencies(dynamic, 10), HasValues({1, 0.1}, 1e-7));
  // At twice the length, the base is 100 * (2 * 2 - 1)², whose root is 30.
  EXPECT_THAT(positive_frequencies(dynamic, 20), HasValues({1, 1.0 / 30}, 1e-7));
  RopeSpec long_rope{RopeScaling::LongRope, 4, 100, 2, 10};
  long_rope.short_factor = {1, 2};
  long_rope.long_factor = {4, 5};
  EXPECT_THAT(positive_frequencies(long_rope, 10), HasValues({1, 0.05}, 1e-7));
  EXPECT_THAT(positive_frequencies(long_rope, 11), HasValues({0.25, 0.02}, 1e-7));
}

TEST(RelativeBias, BucketsAreExactNearbyAndThenWiden) {
  const auto buckets = [](bool causal, std::vector<int64_t> offsets) {
    for (int64_t& offset : offsets) offset = relative_bucket({}, causal, offset);
    return offsets;
  };
  EXPECT_THAT(buckets(false, {0, -7, -8, -15, -16, -32, -64, -9999, 1, 16}),
              ElementsAre(0, 7, 8, 9, 10, 12, 14, 15, 17, 26));
  EXPECT_THAT(buckets(true, {5, 0, -15, -16, -32, -128}), ElementsAre(0, 0, 15, 16, 21, 31));
}

TEST(RelativeBias, TheQueriesAreTheLastOfTheKeys) {
  EXPECT_THAT(relative_bias({}, false, arange(32.0).unsqueeze(1), 2, 3),
              HasValues({1, 0, 17, 2, 1, 0}));
}

}  // namespace
}  // namespace wick::models
