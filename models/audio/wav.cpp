// WAV files: RIFF's chunks, RF64's 64-bit sizes, and PCM, float and G.711 samples.
#include <wick/ops/creation.hpp>

#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "base/thread_state.hpp"
#include "models/audio/encoded_audio.hpp"

namespace wick::audio {
namespace {

using std::int64_t;

static_assert(std::endian::native == std::endian::little);

/// Editors write a dozen chunks or so.
constexpr int kMostChunks = 10'000;
constexpr int64_t kChunkHeaderBytes = 8;
constexpr int64_t kUnknownSize = 0xffffffff;

template <class T>
T stored_at(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

float from_uint8(const char* at) {
  return static_cast<float>(stored_at<std::uint8_t>(at) - 128) / 128;
}

template <std::size_t kBytes>
float from_signed(const char* at) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, at, kBytes);
  return static_cast<float>(static_cast<std::int32_t>(bits << (32 - 8 * kBytes))) * 0x1p-31F;
}

template <class T>
float from_float(const char* at) {
  return static_cast<float>(stored_at<T>(at));
}

/// A G.711 code has a sign, 3 bits of exponent and 4 of mantissa. A-law inverts every other bit.
float from_a_law(const char* at) {
  const unsigned code = stored_at<std::uint8_t>(at) ^ 0x55U;
  const unsigned exponent = code / 16 % 8;
  const unsigned step = code % 16 * 16 + 8;
  const auto level = static_cast<int>(exponent == 0 ? step : (step + 256) << (exponent - 1));
  return static_cast<float>(code >= 128 ? level : -level) * 0x1p-15F;
}

/// Mu-law inverts all bits, and adds a bias before it takes the exponent.
float from_mu_law(const char* at) {
  constexpr unsigned kBias = 132;
  const unsigned code = stored_at<std::uint8_t>(at) ^ 0xffU;
  const auto level = static_cast<int>(((code % 16 * 8 + kBias) << (code / 16 % 8)) - kBias);
  return static_cast<float>(code >= 128 ? -level : level) * 0x1p-15F;
}

/// Converts one channel, whose samples are `stride` bytes apart.
using ChannelConverter = void (*)(const char* from, int64_t stride, std::span<float> to);

template <float (*kConvert)(const char*)>
void convert_channel(const char* from, int64_t stride, std::span<float> to) {
  for (int64_t i = 0; i < std::ssize(to); ++i) to[i] = kConvert(from + i * stride);
}

enum FormatTag : std::uint16_t {
  kPcm = 1,
  kFloat = 3,
  kALaw = 6,
  kMuLaw = 7,
  kExtensible = 0xfffe
};

/// Gives null for an encoding that Wick lacks.
ChannelConverter converter_for(int tag, int64_t sample_bytes) {
  if (tag == kPcm && sample_bytes == 1) return convert_channel<from_uint8>;
  if (tag == kPcm && sample_bytes == 2) return convert_channel<from_signed<2>>;
  if (tag == kPcm && sample_bytes == 3) return convert_channel<from_signed<3>>;
  if (tag == kPcm && sample_bytes == 4) return convert_channel<from_signed<4>>;
  if (tag == kFloat && sample_bytes == 4) return convert_channel<from_float<float>>;
  if (tag == kFloat && sample_bytes == 8) return convert_channel<from_float<double>>;
  if (tag == kALaw && sample_bytes == 1) return convert_channel<from_a_law>;
  if (tag == kMuLaw && sample_bytes == 1) return convert_channel<from_mu_law>;
  return nullptr;
}

std::string encoding_name(int tag, int bits) {
  switch (tag) {
    case kPcm: return text("{}-bit PCM", bits);
    case kFloat: return text("{}-bit float", bits);
    case 0x02:
    case 0x11: return "ADPCM";
    case 0x31: return "GSM";
    case 0x55: return "MP3";
    default: return text("codec {:#06x}", tag);
  }
}

/// A program that writes to a pipe cannot go back to fill in the size. ffmpeg leaves 0xffffffff,
/// arecord 0x80000000, GStreamer 0x7fff0000, and sox the whole frames in 0x7ffff000.
bool is_placeholder_size(int64_t bytes, int64_t frame_bytes) {
  return bytes == 0 || bytes == kUnknownSize || bytes == 0x7fffffff || bytes == int64_t{1} << 31 ||
         bytes == 0x7fff0000 || bytes == 0x7ffff000 / frame_bytes * frame_bytes;
}

class WavReader {
 public:
  explicit WavReader(const EncodedAudio& input) : input_(input) {}

  Sound read() {
    find_chunks();
    const int64_t frames = sample_data_bytes() / frame_bytes_;
    Tensor samples = empty({channels_, frames}, {DType::Float32, Device::cpu()});
    auto* rows = samples.data_ptr<float>();
    // A piece stays in L2 while each channel is picked out of it.
    constexpr int64_t kPieceBytes = 1 << 17;
    const int64_t piece_frames = std::min(frames, kPieceBytes / frame_bytes_);
    std::vector<char> piece(piece_frames * frame_bytes_);
    for (int64_t first = 0; first < frames; first += piece_frames) {
      check_cancellation();
      const int64_t count = std::min(piece_frames, frames - first);
      input_.read(data_start_ + first * frame_bytes_, piece.data(), count * frame_bytes_);
      for (int64_t channel = 0; channel < channels_; ++channel) {
        convert_(&piece[channel * frame_bytes_ / channels_], frame_bytes_,
                 std::span(rows + channel * frames + first, count));
      }
    }
    return {samples, sample_rate_};
  }

 private:
  /// Walks the chunks until it has seen both "fmt " and "data".
  void find_chunks() {
    riff_end_ = kChunkHeaderBytes + stored_at<std::uint32_t>(&header_bytes(0, 8)[4]);
    int64_t offset = 12;
    for (int count = 0; convert_ == nullptr || data_start_ == 0; ++count) {
      if (count == kMostChunks) refuse(text("it has more than {} chunks", kMostChunks));
      if (offset == input_.size() && offset == riff_end_)
        refuse(text("it has no \"{}\" chunk", convert_ == nullptr ? "fmt " : "data"));
      const std::string header = header_bytes(offset, kChunkHeaderBytes);
      const int64_t bytes = stored_at<std::uint32_t>(&header[4]);
      offset += kChunkHeaderBytes;
      if (header.starts_with("fmt "))
        read_format(header_bytes(offset, std::min<int64_t>(bytes, 40)));
      if (header.starts_with("ds64")) read_long_sizes(header_bytes(offset, 16));
      if (header.starts_with("data")) {
        data_start_ = offset;
        data_bytes_ = bytes == kUnknownSize ? long_data_bytes_.value_or(bytes) : bytes;
      }
      offset += bytes;
      // A chunk of odd size is padded with a zero, which some writers forget.
      if (bytes % 2 == 1 && !starts_with_name(input_.peek(offset, 4))) ++offset;
    }
  }

  void read_long_sizes(const std::string& chunk) {
    const auto riff_bytes = stored_at<std::uint64_t>(chunk.data());
    const auto data_bytes = stored_at<std::uint64_t>(&chunk[8]);
    // A size with all bits set is unknown.
    if (riff_bytes > INT64_MAX / 2 || data_bytes > INT64_MAX / 2) return;
    riff_end_ = kChunkHeaderBytes + static_cast<int64_t>(riff_bytes);
    long_data_bytes_ = data_bytes;
  }

  void read_format(const std::string& chunk) {
    if (chunk.size() < 16) refuse("its \"fmt \" chunk is too short");
    int tag = stored_at<std::uint16_t>(chunk.data());
    channels_ = stored_at<std::uint16_t>(&chunk[2]);
    sample_rate_ = stored_at<std::uint32_t>(&chunk[4]);
    frame_bytes_ = stored_at<std::uint16_t>(&chunk[12]);
    const int bits = stored_at<std::uint16_t>(&chunk[14]);
    if (tag == kExtensible) {
      if (chunk.size() < 40) refuse("its \"fmt \" chunk is too short");
      // The subformat's GUID starts with the real tag. Samples with fewer valid bits than their
      // container are left-aligned in it, so that count does not change their scale.
      tag = stored_at<std::uint16_t>(&chunk[24]);
    }
    const int64_t sample_bytes = (bits + 7) / 8;
    convert_ = converter_for(tag, sample_bytes);
    if (convert_ == nullptr) input_.refuse_format(encoding_name(tag, bits) + " WAV");
    if (channels_ == 0) refuse("it has no channels");
    if (sample_rate_ == 0) refuse("its sample rate is 0");
    if (frame_bytes_ != channels_ * sample_bytes) {
      refuse(text("its frames have {} bytes, which does not fit {} channels of {} bits",
                  frame_bytes_, channels_, bits));
    }
  }

  /// Checks the declared size against the file's, so that no header can cause a large allocation.
  [[nodiscard]] int64_t sample_data_bytes() const {
    const int64_t present = input_.size() - data_start_;
    const bool sizes_agree = riff_end_ == input_.size() && data_bytes_ <= present;
    if (!sizes_agree && is_placeholder_size(data_bytes_, frame_bytes_)) {
      const bool padded = present % frame_bytes_ == 1 && present % 2 == 0;
      if (present % frame_bytes_ != 0 && !padded) refuse("it is cut off in the middle of a frame");
      return present;
    }
    if (data_bytes_ > present) {
      refuse(text("it is cut off: its header declares {} bytes of samples, and it has {}",
                  data_bytes_, present));
    }
    // Past 4 GiB, a writer that knows no RF64 lets the size wrap around.
    constexpr int64_t kWrap = int64_t{1} << 32;
    const int64_t wraps = long_data_bytes_ ? 0 : (present - data_bytes_) / kWrap;
    const int64_t bytes = data_bytes_ + wraps * kWrap;
    check_no_samples_follow(data_start_ + bytes);
    return bytes;
  }

  /// A recorder that was stopped short may leave a stale size, and `cat` leaves a second file.
  /// Chunks, tags, zeros and a few stray bytes are harmless.
  void check_no_samples_follow(int64_t end) const {
    constexpr int64_t kMostStrayBytes = 256;
    const int64_t offset = after_zeros(end);
    const int64_t left = input_.size() - offset;
    const std::string next = input_.peek(offset, kChunkHeaderBytes);
    if (next.starts_with("RIFF")) refuse("a second file follows its samples");
    if (left < kMostStrayBytes || next.starts_with("ID3") || next == "APETAGEX") return;
    if (starts_with_name(next) && std::cmp_less(stored_at<std::uint32_t>(&next[4]), left)) return;
    refuse(
        text("{} bytes follow the samples that its header declares. If they are samples too, "
             "repair it: ffmpeg -ignore_length 1 -i INPUT OUTPUT.flac",
             input_.size() - end));
  }

  [[nodiscard]] int64_t after_zeros(int64_t offset) const {
    for (;;) {
      check_cancellation();
      const std::string piece = input_.peek(offset, 1 << 16);
      const std::size_t zeros = std::min(piece.find_first_not_of('\0'), piece.size());
      if (zeros == 0) return offset;
      offset += static_cast<int64_t>(zeros);
    }
  }

  static bool starts_with_name(std::string_view bytes) {
    return bytes.size() >= 4 &&
           std::ranges::all_of(bytes.substr(0, 4), [](char c) { return c >= ' ' && c <= '~'; });
  }

  [[nodiscard]] std::string header_bytes(int64_t offset, int64_t count) const {
    if (offset + count > input_.size()) refuse("it is cut off in its header");
    return input_.peek(offset, count);
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    fail(ErrorKind::Format, "{} is a broken WAV file: {}", input_.name(), cause);
  }

  const EncodedAudio& input_;
  ChannelConverter convert_ = nullptr;
  int64_t channels_ = 0;
  int64_t sample_rate_ = 0;
  int64_t frame_bytes_ = 0;
  int64_t riff_end_ = 0;
  int64_t data_start_ = 0;
  int64_t data_bytes_ = 0;
  /// The size of the samples in RF64's "ds64" chunk.
  std::optional<int64_t> long_data_bytes_;
};

}  // namespace

Sound decode_wav(const EncodedAudio& input) { return WavReader(input).read(); }

}  // namespace wick::audio
