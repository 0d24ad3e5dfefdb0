#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/os/text_decoder.hpp"

namespace wick::tables {

/// Gives the number of bytes read, which is fewer than asked for only at the end.
using ReadBytes = std::function<std::int64_t(std::span<std::byte>)>;

/// A file's text as valid UTF-8, piece by piece.
class TextStream {
 public:
  /// A byte-order mark overrides `encoding`. A file in another format is an error about `source`.
  TextStream(ReadBytes read, std::string source, std::string encoding);

  /// Appends the next piece, and tells whether more follows. `text` starts on `line`.
  bool read(std::string& text, std::int64_t line);

 private:
  void refill();

  ReadBytes read_;
  std::string source_;
  std::string encoding_;
  /// Empty for UTF-8, which is only checked.
  std::optional<os::TextDecoder> decoder_;
  std::string bytes_;
  bool more_ = true;
};

}  // namespace wick::tables
