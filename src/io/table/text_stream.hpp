#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace wick::tables {

/// Gives the number of bytes read, which is fewer than asked for only at the end.
using ReadBytes = std::function<std::int64_t(std::span<std::byte>)>;
/// Each call starts at the first byte again.
using OpenBytes = std::function<ReadBytes()>;

/// A file's text as valid UTF-8, piece by piece, whatever its encoding.
class TextStream {
 public:
  /// A file that is plainly no text is an error, which calls it `source`.
  TextStream(OpenBytes open, const std::string& source, const std::optional<std::string>& encoding);

  /// Appends the next piece. False once the text has ended, or has come to a fault.
  bool read(std::string& text);
  /// Why the text ended early, or nothing. Only the reader knows on which line that was.
  [[nodiscard]] const std::string& fault() const { return fault_; }

 private:
  /// `Ascii` is for as long as nothing tells UTF-8 from Windows-1252.
  enum class Encoding : std::uint8_t { Ascii, Utf8, Utf16Le, Utf16Be, Windows1252 };

  /// Each gives the number of bytes that it has used.
  std::size_t copy_utf8(std::string& text);
  std::size_t convert_utf16(std::string& text);
  std::size_t convert_windows1252(std::string& text);

  OpenBytes open_;
  ReadBytes read_;
  Encoding encoding_ = Encoding::Ascii;
  std::string bytes_;
  bool more_ = true;
  std::string fault_;
};

}  // namespace wick::tables
