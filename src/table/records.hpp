// From text to rows of cells: RFC 4180, with any line ends and with spaces around quotes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wick::tables {

constexpr std::size_t kMaxColumns = 1'000'000;
constexpr std::size_t kMaxRowBytes = 64'000'000;

constexpr bool is_delimiter(char byte) {
  return byte == '\t' || (byte >= ' ' && byte <= '~' && byte != '"');
}

struct Record {
  /// Without quotes and outer spaces. They point into the text.
  std::vector<std::string_view> cells;
  /// The number of cells up to the last one that is not empty.
  std::size_t extent = 0;
  std::int64_t line = 0;
  /// Whether the line has neither a delimiter nor a quote.
  bool is_bare_text = false;
};

class RecordParser {
 public:
  enum class Outcome : std::uint8_t {
    Record,
    /// The text has no whole record left.
    End,
    OpenQuote,
    TooManyCells,
  };

  explicit RecordParser(char delimiter);

  /// Reads the record at `position`, and moves on past it. With `more`, the text is not all there
  /// yet. It rewrites the quoted cells in place.
  Outcome next(std::string& text, std::size_t& position, bool more, Record& record);
  /// Where the next record starts.
  [[nodiscard]] std::int64_t line() const { return line_; }

 private:
  /// Reads the cell at `at`, and moves on to what ends it.
  Outcome read_cell(const char*& at, const char* end, bool more, Record& record);
  void finish(std::string& text, Record& record);
  [[nodiscard]] const char* skip_spaces(const char* at) const;
  [[nodiscard]] bool ends_cell(char byte) const { return ends_[static_cast<unsigned char>(byte)]; }

  char delimiter_;
  std::array<bool, 256> ends_{};
  std::int64_t line_ = 1;
  /// The cells of this record that were in quotes.
  std::vector<std::size_t> quoted_;
};

/// The line ends in a text, of any kind.
std::int64_t count_lines(std::string_view text);

}  // namespace wick::tables
