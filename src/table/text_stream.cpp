#include "table/text_stream.hpp"

#include <wick/text.hpp>

#include <array>

#include "base/fail.hpp"
#include "table/records.hpp"
#include "table/unicode.hpp"

namespace wick::tables {
namespace {

using namespace std::string_view_literals;
using Signature = std::array<std::string_view, 2>;

constexpr std::size_t kChunkBytes = 1U << 17U;
/// The most bytes of an incomplete character that can end a chunk.
constexpr std::size_t kMaxIncompleteBytes = 3;

constexpr auto kByteOrderMarks = std::to_array<Signature>({{"\xEF\xBB\xBF", "UTF-8"},
                                                           {"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                                           {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                                           {"\xFF\xFE", "UTF-16LE"},
                                                           {"\xFE\xFF", "UTF-16BE"}});

constexpr auto kOtherFormats = std::to_array<Signature>({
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
});

}  // namespace

TextStream::TextStream(ReadBytes read, std::string source, std::string encoding)
    : read_(std::move(read)), source_(std::move(source)), encoding_(std::move(encoding)) {
  refill();
  for (const auto& [magic, format] : kOtherFormats) {
    if (bytes_.starts_with(magic))
      fail(ErrorKind::Format, "{} is {}: save the table as CSV in UTF-8", source_, format);
  }
  for (const auto& [mark, name] : kByteOrderMarks) {
    if (!bytes_.starts_with(mark)) continue;
    encoding_ = name;
    bytes_.erase(0, mark.size());
    break;
  }
  if (folded(encoding_) != "utf-8") decoder_.emplace(encoding_);
}

void TextStream::refill() {
  const std::size_t kept = bytes_.size();
  bytes_.resize(kept + kChunkBytes);
  bytes_.resize(kept + read_(std::as_writable_bytes(std::span(bytes_).subspan(kept))));
  more_ = bytes_.size() == kept + kChunkBytes;
}

bool TextStream::read(std::string& text, std::int64_t line) {
  const std::size_t used =
      decoder_ ? decoder_->decode(bytes_, !more_, text) : valid_utf8_length(bytes_);
  if (!decoder_) text.append(bytes_, 0, used);
  bytes_.erase(0, used);
  if (bytes_.size() > (more_ ? kMaxIncompleteBytes : 0)) {
    fail(ErrorKind::Format,
         "{}, line {}: the byte 0x{:02X} is not {}. Save the file as UTF-8, or name its encoding "
         "with the option encoding, such as windows-1252, windows-1251, gbk or shift_jis",
         source_, line + count_lines(text), static_cast<unsigned char>(bytes_[0]), encoding_);
  }
  if (!more_) return false;
  refill();
  return true;
}

}  // namespace wick::tables
