#include "models/audio/spectrogram.hpp"

#include <cmath>
#include <numbers>

#include "support/testing.hpp"

namespace wick {
namespace {

using models::log_mel_spectrogram;

/// A tone that rises from 200 Hz, at 16 kHz.
Tensor rising_tone(int64_t count) {
  const Tensor seconds = arange(count, {DType::Float64, Device::cpu()}) / 16000;
  return (0.5 * sin(2 * std::numbers::pi * (200 + 9000 * seconds) * seconds)).to(DType::Float32);
}

// The expected values are from transformers' WhisperFeatureExtractor, on the same samples.
TEST(Spectrogram, MatchesWhispersFeatureExtractor) {
  const Tensor usual = log_mel_spectrogram(rising_tone(1000), {});
  ASSERT_EQ(usual.shape(), (Shape{80, 6}));
  EXPECT_THAT(usual.select(1, 0).view({5, 16}).select(1, 0),
              HasValues({1.159457, 0.681005, 0.357597, 0.099316, -0.129202}, 1e-4));
  EXPECT_THAT(usual.select(1, 5).view({5, 16}).select(1, 0),
              HasValues({-0.655378, -0.111670, 1.027043, -0.655378, -0.655378}, 1e-4));
  EXPECT_THAT(usual.mean(), HasValues({-0.100920}, 1e-5));
  const Tensor unusual = log_mel_spectrogram(
      rising_tone(1000),
      {.feature_size = 5, .sampling_rate = 22050, .n_fft = 134, .hop_length = 300});
  EXPECT_THAT(unusual.select(1, 2),
              HasValues({0.332823, 0.924417, 0.783047, -0.431398, -1.075583}, 1e-4));
}

TEST(Spectrogram, PiecesJoinWithoutASeamAndNeedLittleMemory) {
  // This sound repeats every 3 frames, so each frame away from the ends equals the third before it.
  constexpr int64_t kFrames = 12'000;
  const Tensor samples = randn({480}, {.device = Device::cpu()}).repeat({kFrames / 3});
  const int64_t before = memory_stats(Device::cpu()).allocated_bytes;
  reset_peak_memory_stats(Device::cpu());
  const Tensor mels = log_mel_spectrogram(samples, {});
  EXPECT_LT(memory_stats(Device::cpu()).peak_allocated_bytes - before, mels.nbytes() + (8 << 20));
  EXPECT_THAT((mels.narrow(1, 2, kFrames - 7) - mels.narrow(1, 5, kFrames - 7)).abs().max(),
              HasValues({0}, 1e-5));
}

TEST(Spectrogram, SilenceAndShortSoundsWorkUnderAutocast) {
  const Tensor expected = log_mel_spectrogram(rising_tone(170), {});
  const Autocast autocast(DeviceType::CPU);
  EXPECT_THAT(log_mel_spectrogram(rising_tone(170), {}), IsNear(expected));
  EXPECT_EQ(expected.shape(), (Shape{80, 1}));
  EXPECT_EQ(log_mel_spectrogram(rising_tone(159), {}).shape(), (Shape{80, 0}));
  EXPECT_THAT(log_mel_spectrogram(rising_tone(320) * 0, {.feature_size = 1}),
              HasValues({-1.5, -1.5}, 1e-6));
}

TEST(Spectrogram, BadInputsAreErrors) {
  const Tensor samples = rising_tone(1000);
  EXPECT_FAILS(log_mel_spectrogram(samples.view({2, 500}), {}), Shape, "must be [frames]");
  EXPECT_FAILS(log_mel_spectrogram(samples.to(DType::Int16), {}), DType, "must be float32");
  EXPECT_FAILS(log_mel_spectrogram(samples, {.hop_length = 0}), Value, "hop_length must be from 1");
  samples[500].fill_(kNaN);
  EXPECT_FAILS(log_mel_spectrogram(samples, {}), Value, "not finite");
}

}  // namespace
}  // namespace wick
