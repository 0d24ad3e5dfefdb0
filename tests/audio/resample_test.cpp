#include <wick/audio.hpp>

#include <numbers>

#include "support/testing.hpp"

namespace wick::audio {
namespace {

/// A tenth of a second.
Tensor tone(double pitch, int64_t rate) {
  const Tensor time = arange((rate + 9) / 10).to(DType::Float64) / rate;
  return sin(time * (2 * std::numbers::pi * pitch)).to(DType::Float32);
}

/// Leaves out the ends, where the filter rings.
Tensor middle(const Tensor& x) { return x.narrow(-1, 200, 400); }

TEST(Resample, AToneKeepsItsPitchLevelAndPhase) {
  // The last three have too many phases to store.
  for (const auto& [from, to] : {std::pair{48000, 16000},
                                 {44100, 16000},
                                 {8000, 16000},
                                 {16000, 22050},
                                 {44101, 16000},
                                 {7919, 16000},
                                 {16001, 16000}}) {
    const double highest = 0.85 * std::min(from, to) / 2;
    for (const double pitch : {100.0, highest}) {
      EXPECT_THAT(middle(resample(tone(pitch, from), from, to)),
                  IsNear(middle(tone(pitch, to)), 3e-6))
          << from << ' ' << pitch;
    }
  }
}

TEST(Resample, WhatTheNewRateCannotHoldDoesNotAlias) {
  for (const int64_t from : {44100, 44101})
    EXPECT_THAT(middle(resample(tone(8400, from), from, 16000)), IsNear(zeros({400}), 3e-6));
}

TEST(Resample, TheLengthRoundsUp) {
  EXPECT_EQ(resample(ones({2, 3, 441}), 44100, 16000).shape(), Shape({2, 3, 160}));
  EXPECT_EQ(resample(ones({442}), 44100, 16000).shape(), Shape({161}));
  EXPECT_EQ(resample(ones({1}), 48000, 16000).shape(), Shape({1}));
  EXPECT_EQ(resample(ones({2, 0}), 8000, 16000).shape(), Shape({2, 0}));
  EXPECT_EQ(resample(ones({0, 2}), 8000, 16000).shape(), Shape({0, 4}));
}

TEST(Resample, RowsAreApartAndSurroundedBySilence) {
  const Tensor rows = randn({30, 2}).to(DType::Float64).t();
  const Tensor result = resample(rows, 3, 2);
  EXPECT_EQ(result.dtype(), DType::Float64);
  for (const int64_t row : {0, 1}) {
    const Tensor silence = zeros({300}, {DType::Float64});
    const Tensor padded = cat({silence, rows.select(0, row), silence});
    EXPECT_THAT(result.select(0, row), IsNear(resample(padded, 3, 2).narrow(0, 200, 20)));
  }
  EXPECT_THAT(resample(rows, 7, 7), IsNear(rows));
}

TEST(Resample, WhatIsWrongIsNamed) {
  EXPECT_FAILS(resample(arange(4), 1, 2), DType, "resample: the samples must be floats, not int64");
  EXPECT_FAILS(resample(ones({}), 1, 2), Shape, "not a scalar");
  EXPECT_FAILS(resample(ones({4}), 0, 0), Value, "from 0 Hz to 0 Hz");
  EXPECT_FAILS(resample(ones({4}), 1, 16000), Value, "within a factor of 256");
  EXPECT_FAILS(resample(variable({4}), 1, 2), Autograd, "detach");
}

TEST(Resample, CanBeCancelled) {
  const Tensor samples = ones({100});
  const std::atomic<bool> stop = true;
  const CancelWhen guard(stop);
  EXPECT_FAILS(resample(samples, 1, 2), Cancelled, "");
}

}  // namespace
}  // namespace wick::audio
