#include "table/records.hpp"

#include <algorithm>

#include "table/unicode.hpp"

namespace wick::tables {
namespace {

/// Makes each doubled quote one, and each line end "\n".
std::string_view unescape(char* cell, std::size_t size) {
  char* out = cell;
  for (std::size_t i = 0; i < size; ++i) {
    const char byte = cell[i];
    if (byte == '"' || (byte == '\r' && cell[i + 1] == '\n')) ++i;
    *out++ = byte == '\r' ? '\n' : byte;
  }
  return {cell, out};
}

/// The first quote that is not doubled, or `end`.
const char* closing_quote(const char* at, const char* end) {
  while ((at = std::find(at, end, '"')) != end && at[1] == '"') at += 2;
  return at;
}

}  // namespace

std::int64_t count_lines(std::string_view text) {
  std::int64_t lines = 0;
  char previous = 0;
  for (const char byte : text) {
    lines += static_cast<int>(byte == '\r' || (byte == '\n' && previous != '\r'));
    previous = byte;
  }
  return lines;
}

RecordParser::RecordParser(char delimiter) : delimiter_(delimiter) {
  // A std::string's terminating zero is a sentinel, which saves the inner loop a bounds check.
  for (const char byte : {delimiter, '\n', '\r', '\0'})
    ends_[static_cast<unsigned char>(byte)] = true;
}

const char* RecordParser::skip_spaces(const char* at) const {
  while ((*at == ' ' || *at == '\t') && *at != delimiter_) ++at;
  return at;
}

[[gnu::always_inline]] inline RecordParser::Outcome RecordParser::read_cell(const char*& at,
                                                                            const char* end,
                                                                            bool more,
                                                                            Record& record) {
  const char* start = at = skip_spaces(at);
  if (*start == '"') {
    const char* close = closing_quote(start + 1, end);
    if (close == end) return more ? Outcome::End : Outcome::OpenQuote;
    if (const char* after = skip_spaces(close + 1); ends_cell(*after) && (*after || after == end)) {
      quoted_.push_back(record.cells.size());
      record.cells.emplace_back(start + 1, close);
      at = after;
      return Outcome::Record;
    }
    // If it all lies on one line, this is an unquoted cell that starts with a quotation: "Big" Joe.
    if (count_lines({start, close}) > 0) return Outcome::OpenQuote;
  }
  for (;; ++at) {
    while (!ends_cell(*at)) ++at;
    if (*at != '\0' || at == end) break;
  }
  record.cells.push_back(trimmed({start, at}));
  return Outcome::Record;
}

RecordParser::Outcome RecordParser::next(std::string& text, std::size_t& position, bool more,
                                         Record& record) {
  const char* at = text.data() + position;
  const char* const end = text.data() + text.size();
  if (at == end) return Outcome::End;
  record.cells.clear();
  quoted_.clear();
  for (;; ++at) {
    const Outcome outcome = read_cell(at, end, more, record);
    if (outcome != Outcome::Record) return outcome;
    if (*at != delimiter_) break;
    if (record.cells.size() == kMaxColumns) return Outcome::TooManyCells;
  }
  // The next piece may have the rest of the cell, or of the line end.
  if (more && end - at < 2) return Outcome::End;
  if (at != end) at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
  position = at - text.data();
  finish(text, record);
  return Outcome::Record;
}

void RecordParser::finish(std::string& text, Record& record) {
  record.line = line_++;
  record.is_bare_text = record.cells.size() == 1 && quoted_.empty();
  for (const std::size_t i : quoted_) {
    std::string_view& cell = record.cells[i];
    line_ += count_lines(cell);
    cell = trimmed(unescape(&text[cell.data() - text.data()], cell.size()));
  }
  record.extent = record.cells.size();
  while (record.extent > 0 && record.cells[record.extent - 1].empty()) --record.extent;
}

}  // namespace wick::tables
