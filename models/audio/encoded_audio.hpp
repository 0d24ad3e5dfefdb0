// What the WAV and FLAC decoders read from.
#pragma once

#include <wick/audio.hpp>

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>

#include "base/fail.hpp"
#include "base/os/file.hpp"

namespace wick::audio {

/// A file, or bytes in memory. A file is read piece by piece, as it may have gigabytes.
class EncodedAudio {
 public:
  explicit EncodedAudio(const os::InputFile& file)
      : name_(file.path()), file_(&file), end_(file.size()) {}
  explicit EncodedAudio(std::span<const std::byte> bytes)
      : name_("decode_audio: the input"), memory_(bytes), end_(std::ssize(bytes)) {}

  /// What errors call it.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::int64_t size() const { return end_ - start_; }

  /// Makes offsets count from `bytes` further on.
  void skip(std::int64_t bytes) { start_ += bytes; }

  /// The range must lie within `size`.
  void read(std::int64_t offset, void* to, std::int64_t count) const {
    if (file_ != nullptr) {
      file_->read_at(start_ + offset, to, count);
    } else if (count > 0) {
      std::memcpy(to, memory_.data() + start_ + offset, count);
    }
  }

  /// Gives fewer than `count` bytes at the end.
  [[nodiscard]] std::string peek(std::int64_t offset, std::int64_t count) const {
    std::string bytes(std::clamp<std::int64_t>(size() - offset, 0, count), '\0');
    read(offset, bytes.data(), std::ssize(bytes));
    return bytes;
  }

  /// `format` is one that Wick does not decode.
  [[noreturn]] void refuse_format(std::string_view format) const {
    fail(ErrorKind::Format,
         "{} is in the {} format, which Wick lacks. Convert it to WAV or FLAC: "
         "ffmpeg -i INPUT -vn OUTPUT.flac",
         name_, format);
  }

 private:
  std::string name_;
  const os::InputFile* file_ = nullptr;
  std::span<const std::byte> memory_;
  std::int64_t start_ = 0;
  std::int64_t end_;
};

Sound decode_wav(const EncodedAudio& input);
Sound decode_flac(const EncodedAudio& input);

}  // namespace wick::audio
