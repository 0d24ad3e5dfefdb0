#include "io/table/text_stream.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/fail.hpp"
#include "io/table/unicode.hpp"

namespace wick::tables {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kPiece = 1U << 17U;
/// The most bytes of a character that a piece can end with, if it has not all of them.
constexpr std::size_t kCutCharacter = 3;

/// Bytes 0x80 to 0x9F, with a space where there is no character. The rest are as in Unicode.
constexpr std::u16string_view kWindows1252 = u"€ ‚ƒ„…†‡ˆ‰Š‹Œ Ž  ‘’“”•–—˜™š›œ žŸ";

/// Appends a piece, and tells whether more may follow.
bool refill(const ReadBytes& read, std::string& bytes) {
  const std::size_t kept = bytes.size();
  bytes.resize(kept + kPiece);
  bytes.resize(kept + read(std::as_writable_bytes(std::span(bytes).subspan(kept))));
  return bytes.size() == kept + kPiece;
}

std::size_t skip_ascii(std::string_view bytes, std::size_t at) {
  for (std::uint64_t word = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
    std::memcpy(&word, bytes.data() + at, sizeof word);
    if ((word & 0x8080808080808080U) != 0) break;
  }
  while (at < bytes.size() && static_cast<unsigned char>(bytes[at]) < 0x80) ++at;
  return at;
}

/// A little of Windows-1252 is valid UTF-8 by chance, as ß“ is, so the whole file has a vote.
bool is_mostly_utf8(const ReadBytes& read) {
  std::int64_t votes = 0;
  std::string bytes;
  for (bool more = true; more;) {
    more = refill(read, bytes);
    const std::size_t end = bytes.size() - (more ? kCutCharacter : 0);
    std::size_t at = 0;
    while ((at = skip_ascii(bytes, at)) < end) {
      const std::size_t size = first_code_point(std::string_view(bytes).substr(at)).size;
      votes += size > 0 ? 1 : -1;
      at += std::max<std::size_t>(size, 1);
    }
    bytes.erase(0, at);
  }
  return votes >= 0;
}

void refuse_other_formats(std::string_view start, const std::string& source) {
  constexpr auto kFormats = std::to_array<std::array<std::string_view, 2>>({
      {"PK\3\4", "an Excel workbook or another zip file"},
      {"\xD0\xCF\x11\xE0", "an Excel workbook or another Office file"},
      {"PAR1\x15", "a Parquet file"},
      {"SQLite format 3", "an SQLite database"},
      {"%PDF-", "a PDF file"},
      {"\x89PNG", "a picture"},
      {"\xFF\xD8\xFF", "a picture"},
      {"<?xml", "an XML file"},
      {"<!DOCTYPE", "a web page"},
      {"<!doctype", "a web page"},
      {"<html", "a web page"},
      {"\xFF\xFE\0\0"sv, "in UTF-32"},
      {"\0\0\xFE\xFF"sv, "in UTF-32"},
  });
  for (const auto& [magic, format] : kFormats) {
    if (start.starts_with(magic))
      fail(ErrorKind::Format, "{} is {}: save the table as CSV in UTF-8", source, format);
  }
}

/// Of the first pairs of bytes, the share that have a zero at `side` alone.
double share_of_zeros(std::string_view start, std::size_t side) {
  const std::size_t pairs = std::min<std::size_t>(start.size() / 2, 512);
  double zeros = 0;
  for (std::size_t i = 0; i < pairs; ++i)
    zeros += static_cast<double>(start[2 * i + side] == 0 && start[2 * i + 1 - side] != 0);
  return zeros / static_cast<double>(std::max<std::size_t>(pairs, 1));
}

}  // namespace

TextStream::TextStream(OpenBytes open, const std::string& source,
                       const std::optional<std::string>& encoding)
    : open_(std::move(open)), read_(open_()) {
  struct Known {
    Encoding encoding;
    std::string_view name;
    std::string_view mark;
  };
  constexpr auto kKnown = std::to_array<Known>({{Encoding::Utf8, "utf-8", "\xEF\xBB\xBF"},
                                                {Encoding::Utf16Le, "utf-16le", "\xFF\xFE"},
                                                {Encoding::Utf16Be, "utf-16be", "\xFE\xFF"},
                                                {Encoding::Windows1252, "windows-1252", ""}});
  more_ = refill(read_, bytes_);
  refuse_other_formats(bytes_, source);
  if (encoding) {
    const auto* known = std::ranges::find(kKnown, folded(*encoding), &Known::name);
    if (known == kKnown.end()) {
      fail(ErrorKind::Value,
           "the option encoding cannot be {}: it is utf-8, utf-16le, utf-16be or windows-1252",
           shown(*encoding));
    }
    encoding_ = known->encoding;
  } else {
    // Delimiters, digits and line ends all have a zero byte in UTF-16.
    const double lean = share_of_zeros(bytes_, 1) - share_of_zeros(bytes_, 0);
    if (lean > 0.2) encoding_ = Encoding::Utf16Le;
    if (lean < -0.2) encoding_ = Encoding::Utf16Be;
  }
  for (const Known& known : kKnown) {
    if (known.mark.empty() || !bytes_.starts_with(known.mark)) continue;
    encoding_ = known.encoding;
    bytes_.erase(0, known.mark.size());
    break;
  }
}

bool TextStream::read(std::string& text) {
  if (encoding_ == Encoding::Ascii && skip_ascii(bytes_, 0) < bytes_.size())
    encoding_ = is_mostly_utf8(open_()) ? Encoding::Utf8 : Encoding::Windows1252;
  switch (encoding_) {
    case Encoding::Utf16Le:
    case Encoding::Utf16Be: bytes_.erase(0, convert_utf16(text)); break;
    case Encoding::Windows1252: bytes_.erase(0, convert_windows1252(text)); break;
    default: bytes_.erase(0, copy_utf8(text));
  }
  if (!more_ || !fault_.empty()) return false;
  more_ = refill(read_, bytes_);
  return true;
}

std::size_t TextStream::copy_utf8(std::string& text) {
  std::size_t at = 0;
  while ((at = skip_ascii(bytes_, at)) < bytes_.size()) {
    const std::size_t size = first_code_point(std::string_view(bytes_).substr(at)).size;
    if (size == 0) break;
    at += size;
  }
  if (bytes_.size() - at > (more_ ? kCutCharacter : 0)) {
    fault_ = wick::text(
        "the byte 0x{:02X} is not UTF-8, as other text in the file is: it is cut off or damaged, "
        "or "
        "mixes encodings. If it is all Windows-1252, say so with the option encoding",
        static_cast<unsigned char>(bytes_[at]));
  }
  text.append(bytes_, 0, at);
  return at;
}

std::size_t TextStream::convert_utf16(std::string& text) {
  const std::size_t high = encoding_ == Encoding::Utf16Le ? 1 : 0;
  const auto unit_at = [&](std::size_t at) -> char32_t {
    return static_cast<unsigned char>(bytes_[at + high]) * 256U +
           static_cast<unsigned char>(bytes_[at + 1 - high]);
  };
  std::size_t at = 0;
  for (; at + 2 <= bytes_.size(); at += 2) {
    char32_t value = unit_at(at);
    if (value >> 11U == 0x1B) {
      if (value >= 0xDC00 || at + 4 > bytes_.size() || unit_at(at + 2) >> 10U != 0x37) break;
      at += 2;
      value = 0x10000 + ((value & 0x3FFU) << 10U) + (unit_at(at) & 0x3FFU);
    }
    append_utf8(text, value);
  }
  if (bytes_.size() - at > (more_ ? kCutCharacter : 0))
    fault_ = "there is half a character of UTF-16: the file is cut off or damaged";
  return at;
}

std::size_t TextStream::convert_windows1252(std::string& text) {
  for (std::size_t at = 0; at < bytes_.size(); ++at) {
    const std::size_t plain = skip_ascii(bytes_, at);
    text.append(bytes_, at, plain - at);
    at = plain;
    if (at == bytes_.size()) break;
    const auto byte = static_cast<unsigned char>(bytes_[at]);
    const char32_t value = byte < 0xA0 ? kWindows1252[byte - 0x80] : byte;
    if (value == ' ') {
      fault_ = wick::text(
          "the byte 0x{:02X} is neither UTF-8 nor Windows-1252: save the table as CSV in UTF-8",
          byte);
      break;
    }
    append_utf8(text, value);
  }
  return bytes_.size();
}

}  // namespace wick::tables
