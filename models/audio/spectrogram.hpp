// The log-mel spectrogram that Whisper listens to.
#pragma once

#include <wick/tensor.hpp>

#include <cstdint>

namespace wick::models {

/// These have the names and defaults of transformers' `WhisperFeatureExtractor`.
struct MelSettings {
  std::int64_t feature_size = 80;
  std::int64_t sampling_rate = 16000;
  std::int64_t n_fft = 400;
  std::int64_t hop_length = 160;
};

/// Turns float32 samples [frames] on the CPU into [feature_size, frames / hop_length], as
/// `WhisperFeatureExtractor` does, but without padding them to 30 seconds. Beyond the samples and
/// the result, it needs a few megabytes.
[[nodiscard]] Tensor log_mel_spectrogram(const Tensor& samples, const MelSettings& settings);

}  // namespace wick::models
