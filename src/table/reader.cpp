// Reads a table in one pass, a piece of text at a time.
#include <wick/text.hpp>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/thread_state.hpp"
#include "io/stream.hpp"
#include "table/cells.hpp"
#include "table/encoding.hpp"
#include "table/layout.hpp"
#include "table/records.hpp"
#include "table/text_stream.hpp"
#include "table/unicode.hpp"

namespace wick::tables {
namespace {

/// The most text that is read ahead to find enough rows for detecting the layout.
constexpr std::size_t kMaxSampleBytes = 4'000'000;
/// Padding could otherwise make a small file fill the memory.
constexpr std::int64_t kMaxPaddingPerCell = 1000;
constexpr const char* kEncodingAdvice =
    "Save the table as CSV in UTF-8, or name its encoding with the option encoding, as in utf-16le";

TableOptions checked(TableOptions options) {
  if (options.delimiter && !is_delimiter(*options.delimiter))
    fail(ErrorKind::Value, "the option delimiter must be a tab, or any ASCII sign but a quote");
  if (options.decimal && options.decimal != '.' && options.decimal != ',')
    fail(ErrorKind::Value, "the option decimal must be a point or a comma");
  std::ranges::sort(options.skip_lines);
  if (options.header_line.value_or(0) < 0)
    fail(ErrorKind::Value, "the option header_line cannot be {}", *options.header_line);
  if (!options.skip_lines.empty() && options.skip_lines[0] < 1)
    fail(ErrorKind::Value, "the option skip_lines has {}, but lines count from 1",
         options.skip_lines[0]);
  for (std::string& mark : options.missing) mark = std::string(trimmed(mark));
  return options;
}

class Reader {
 public:
  Reader(ReadBytes bytes, Cells& cells)
      : cells_(cells),
        stream_(std::move(bytes), cells.source, cells.options.encoding.value_or("UTF-8")) {}

  void read() {
    do {
      read_more();
    } while (more_ && count_lines(text_) < kSampleRows &&
             text_.size() < (count_lines(text_) < 3 ? kMaxRowBytes : kMaxSampleBytes));
    refuse_binary();
    Layout layout = find_layout(text_, more_, cells_.options, cells_.source);
    while (!layout.header_line && more_ && text_.size() < kMaxRowBytes) {
      read_more();
      layout = find_layout(text_, more_, cells_.options, cells_.source);
    }
    cells_.delimiter = layout.delimiter;
    // Without a complete row the text is empty or malformed, which the parsing below will report.
    cells_.header_line = layout.header_line.value_or(0);

    RecordParser splitter(layout.delimiter);
    while (next(splitter)) {
      if (record_.line < std::max(cells_.header_line, layout.first_line) ||
          std::ranges::binary_search(cells_.options.skip_lines, record_.line) || skip_if_empty())
        continue;
      if (has_zeros_) refuse_zeros();
      if (cells_.columns.empty()) start_columns();
      if (record_.line != cells_.header_line) add_row();
    }
    if (cells_.columns.empty() && cells_.header_line > 0) refuse_header_line();
    if (cells_.columns.empty()) fail(ErrorKind::Format, "{} is empty", cells_.source);
  }

 private:
  [[noreturn]] void refuse(std::int64_t line, std::string_view problem) const {
    fail(ErrorKind::Format, "{}, line {}: {}", cells_.source, line, problem);
  }

  [[noreturn]] void refuse_header_line() const {
    refuse(cells_.header_line, "the option header_line names this line, but no row starts on it");
  }

  /// UTF-16 with no byte-order mark, and ISO-2022-JP with its escapes, pass for UTF-8.
  void refuse_binary() const {
    const std::string_view start = std::string_view(text_).substr(0, 4096);
    const auto is_control = [](char c) { return (c > 0 && c < '\t') || c == '\x1B'; };
    if (std::ranges::count_if(start, is_control) * 100 > std::ssize(start) ||
        std::ranges::count(start, '\0') * 4 > std::ssize(start))
      refuse(1, text("this is not a text file. {}", kEncodingAdvice));
  }

  void refuse_zeros() const {
    for (const std::string_view cell : record_.cells) {
      if (cell.find('\0') != std::string_view::npos)
        refuse(record_.line, text("a cell has a zero byte in it. {}", kEncodingAdvice));
    }
  }

  /// In a table of one column, a blank line between two rows is how an empty cell is saved.
  bool skip_if_empty() {
    const bool empty = record_.extent == 0;
    if (cells_.columns.empty() || cells_.empty_line > 0) return empty;
    if (empty && blank_line_ == 0 && cells_.columns.size() == 1) blank_line_ = record_.line;
    if (!empty) cells_.empty_line = blank_line_;
    if (empty && !record_.is_bare_text) cells_.empty_line = record_.line;
    return empty;
  }

  /// Doubles the unparsed text, so that a very long row is not reparsed quadratically.
  void read_more(std::int64_t line = 1) {
    text_.erase(0, std::exchange(position_, 0));
    const std::size_t kept = text_.size();
    do {
      more_ = stream_.read(text_, line);
    } while (more_ && text_.size() < std::min(2 * kept, kMaxRowBytes));
    has_zeros_ = text_.find('\0') != std::string::npos;
  }

  bool next(RecordParser& splitter) {
    for (;;) {
      switch (splitter.next(text_, position_, more_, record_)) {
        case RecordParser::Outcome::Record: return true;
        case RecordParser::Outcome::OpenQuote:
          refuse(splitter.line(),
                 "a quote opens a cell and does not close it: the file is cut off, or a quote in a "
                 "text needs to be doubled");
        case RecordParser::Outcome::TooManyCells:
          refuse(splitter.line(), text("the row is over the limit of {} cells", kMaxColumns));
        case RecordParser::Outcome::End: break;
      }
      if (!more_) return false;
      if (text_.size() - position_ > kMaxRowBytes) {
        refuse(splitter.line(),
               text("the row is over the limit of {} bytes: is a quote left open?", kMaxRowBytes));
      }
      read_more(splitter.line());
    }
  }

  void start_columns() {
    const bool named = cells_.header_line > 0;
    if (named && record_.line != cells_.header_line) refuse_header_line();
    cells_.columns.resize(record_.cells.size());
    for (const std::string_view cell : record_.cells) cells_.names.emplace_back(named ? cell : "");
    named_ = named ? record_.extent : record_.cells.size();
  }

  /// A row may differ from the header by empty cells at its end, if the first row does too. One
  /// that differs alone has gained or lost a delimiter, and nothing tells where.
  void check_width() {
    const std::size_t count = record_.cells.size();
    const std::size_t width = cells_.columns.size();
    if (cells_.rows == 0) first_count_ = count;
    if (record_.extent <= width && count >= named_ && count == first_count_) return;
    if (count < width && cells_.options.pad_rows) {
      padding_ +=
          static_cast<std::int64_t>(width - count) - kMaxPaddingPerCell * std::ssize(record_.cells);
      if (padding_ <= static_cast<std::int64_t>(kMaxColumns) * 100) return;
      refuse(record_.line,
             text("the rows lack over {} cells for each that they have", kMaxPaddingPerCell));
    }
    const std::string fix = count > width ? text("Put quotes around a cell that has a {} in it",
                                                 quoted_name({&cells_.delimiter, 1}))
                                          : "The file may be cut off. If only the last cells are "
                                            "missing, set the option pad_rows";
    refuse(record_.line,
           text("the row has {} cell{}, but {} has {}. {}. To leave the row out, set the option "
                "skip_lines{}",
                count, count == 1 ? "" : "s",
                cells_.header_line > 0 ? text("the header on line {}", cells_.header_line)
                                       : "the first row",
                width, fix,
                cells_.rows > kSampleRows ? ""
                                          : ". If the header is misread, set the option "
                                            "header_line or the option delimiter"));
  }

  void add_row() {
    const std::size_t width = cells_.columns.size();
    if (record_.cells.size() != width) {
      // A table that was copied from Markdown may end with a code fence.
      if (record_.cells.size() == 1 && record_.cells[0] == "```") return;
      check_width();
      record_.cells.resize(width);
    }
    // Concatenated files repeat their header.
    if (named_ > 1 && std::ranges::equal(record_.cells, cells_.names)) return;
    for (std::size_t i = 0; i < width; ++i) (cells_.columns[i] += record_.cells[i]) += '\0';
    if (record_.line != last_line_ + 1) cells_.jumps.emplace_back(cells_.rows, record_.line);
    last_line_ = record_.line;
    ++cells_.rows;
  }

  Cells& cells_;
  TextStream stream_;
  std::string text_;
  std::size_t position_ = 0;
  bool more_ = true;
  bool has_zeros_ = false;
  Record record_;
  /// The columns up to the last that has a name.
  std::size_t named_ = 0;
  std::size_t first_count_ = 0;
  std::int64_t padding_ = 0;
  std::int64_t last_line_ = -1;
  std::int64_t blank_line_ = 0;
};

/// Drops the columns that have neither a name nor a value, and numbers others that have no name.
void finalize_column_names(Cells& cells) {
  std::vector<std::string> names = std::exchange(cells.names, {});
  std::vector<std::string> columns = std::exchange(cells.columns, {});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty() && cells.header_line > 0 && std::ssize(columns[i]) == cells.rows) continue;
    cells.names.push_back(names[i].empty() ? std::to_string(i + 1) : std::move(names[i]));
    cells.by_folded_name.emplace(folded(cells.names.back()), cells.columns.size());
    cells.columns.push_back(std::move(columns[i]));
  }
}

Matching matching_for(const TableOptions& options) {
  return options.spellings == Spellings::Keep ? Matching::Exact : Matching::Folded;
}

Table read(ReadBytes bytes, std::string source, const TableOptions& options, Matching matching) {
  const auto cells = std::make_shared<Cells>();
  cells->source = std::move(source);
  cells->options = checked(options);
  cells->matching = matching;
  Reader(std::move(bytes), *cells).read();
  finalize_column_names(*cells);
  refuse_summary_rows(*cells);
  return Table(cells);
}

Table read_from_file(const std::filesystem::path& path, const TableOptions& options,
                     Matching matching) {
  const Op op("read_table");
  FileStream file(path.string());
  return read(std::bind_front(&FileStream::read, &file), path.string(), options, matching);
}

}  // namespace
}  // namespace wick::tables

namespace wick {

Table read_table(const std::filesystem::path& path, const TableOptions& options) {
  return tables::read_from_file(path, options, tables::matching_for(options));
}

Table TableEncoder::read_table(const std::filesystem::path& path, TableOptions options) const {
  const tables::Matching matching = encoding_->matching;
  options.spellings = matching == tables::Matching::Exact ? Spellings::Keep : Spellings::Merge;
  return tables::read_from_file(path, options, matching);
}

Table parse_table(std::string_view bytes, const TableOptions& options) {
  const Op op("parse_table");
  const auto read = [&](std::span<std::byte> buffer) {
    const std::size_t count = bytes.copy(reinterpret_cast<char*>(buffer.data()), buffer.size());
    bytes.remove_prefix(count);
    return static_cast<std::int64_t>(count);
  };
  return tables::read(read, "the table", options, tables::matching_for(options));
}

}  // namespace wick
