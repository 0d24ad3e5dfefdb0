// WAV and FLAC files, and resampling.
#pragma once

#include <wick/tensor.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

namespace wick::audio {

struct Sound {
  /// The samples, as float32 [channels, frames] on the CPU. Full scale is 1.
  Tensor samples;
  /// The number of frames in a second.
  std::int64_t sample_rate = 0;
};

/// Tells WAV from FLAC by content. A file that is cut off or corrupt is an error.
[[nodiscard]] WICK_API Sound read_audio(const std::filesystem::path& path);
[[nodiscard]] WICK_API Sound decode_audio(std::span<const std::byte> bytes);

/// Changes the sample rate of floats of [..., frames], which gives ceil(frames * new_freq /
/// orig_freq) frames with no delay. It computes in float32 on the CPU, and has no gradient.
[[nodiscard]] WICK_API Tensor resample(const Tensor& samples, std::int64_t orig_freq,
                                       std::int64_t new_freq);

}  // namespace wick::audio
