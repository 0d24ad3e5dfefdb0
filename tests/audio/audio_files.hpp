// WAV and FLAC files, built in code.
#pragma once

#include <FLAC/stream_encoder.h>
#include <wick/audio.hpp>

#include "support/testing.hpp"

namespace wick::audio {

inline Sound heard(const std::string& file) { return decode_audio(std::as_bytes(std::span(file))); }

inline std::string little(int64_t number, int count = 4) {
  return {reinterpret_cast<const char*>(&number), static_cast<std::size_t>(count)};
}

inline std::string packed(const std::vector<int64_t>& samples, int bytes) {
  std::string result;
  for (const int64_t sample : samples) result += little(sample, bytes);
  return result;
}

inline std::string riff_chunk(const std::string& name, const std::string& data) {
  return name + little(std::ssize(data)) + data + std::string(data.size() % 2, '\0');
}

struct Wav {
  [[nodiscard]] std::string format() const {
    const int frame_bytes = channels * ((bits + 7) / 8);
    std::string fields = little(extensible ? 0xfffe : tag, 2) + little(channels, 2) + little(rate) +
                         little(int64_t{rate} * frame_bytes) + little(frame_bytes, 2) +
                         little(bits, 2);
    if (extensible) {
      fields += little(22, 2) + little(bits, 2) + little(0) + little(tag) + little(0x100000) +
                little(0xaa000080) + little(0x719b3800);
    }
    return riff_chunk("fmt ", fields);
  }

  [[nodiscard]] std::string file() const {
    return riff_chunk("RIFF", "WAVE" + format() + before + riff_chunk("data", data) + after);
  }

  std::string data = {};
  int tag = 1;
  int bits = 16;
  int channels = 1;
  int rate = 8000;
  bool extensible = false;
  /// Chunks on either side of the samples.
  std::string before = {};
  std::string after = {};
};

/// Encodes integers of [channels, frames] in blocks of 64, at 22,050 Hz. A declared length of 0
/// means an unknown one. Each piece is a block, but for the first, which is the header.
inline std::vector<std::string> flac_pieces(const Tensor& samples, int bits,
                                            int64_t declared_frames) {
  std::vector<std::string> pieces(1);
  FLAC__StreamEncoder* encoder = FLAC__stream_encoder_new();
  FLAC__stream_encoder_set_channels(encoder, samples.size(0));
  FLAC__stream_encoder_set_bits_per_sample(encoder, bits);
  FLAC__stream_encoder_set_sample_rate(encoder, 22050);
  FLAC__stream_encoder_set_blocksize(encoder, 64);
  FLAC__stream_encoder_set_total_samples_estimate(encoder, declared_frames);
  const auto write = [](const FLAC__StreamEncoder*, const FLAC__byte* bytes, std::size_t count,
                        std::uint32_t frames, std::uint32_t, void* to) {
    auto& all = *static_cast<std::vector<std::string>*>(to);
    (frames > 0 ? all.emplace_back() : all.back()).append(bytes, bytes + count);
    return FLAC__STREAM_ENCODER_WRITE_STATUS_OK;
  };
  FLAC__stream_encoder_init_stream(encoder, write, nullptr, nullptr, nullptr, &pieces);
  const auto interleaved = samples.t().to(DType::Int32).to_vector<std::int32_t>();
  EXPECT_TRUE(
      FLAC__stream_encoder_process_interleaved(encoder, interleaved.data(), samples.size(1)));
  FLAC__stream_encoder_finish(encoder);
  FLAC__stream_encoder_delete(encoder);
  return pieces;
}

}  // namespace wick::audio
