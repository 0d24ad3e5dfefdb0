// CSV and TSV files, and the step from their columns to a network's inputs.
#pragma once

#include <wick/tensor.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick {

namespace detail {
struct TableCells;
struct TableEncoding;
}  // namespace detail

/// What to do with labels that differ only in case, trailing zeros or a final full stop.
enum class Spellings : std::uint8_t { Merge, Keep };

/// Any part of the layout that is not set is detected from the content. Lines count from 1.
struct TableOptions {
  std::optional<char> delimiter = {};
  /// A point or a comma. The other one may then stand between thousands.
  std::optional<char> decimal = {};
  /// A name that iconv knows, such as "gbk". The default is UTF-8. A byte-order mark overrides it.
  std::optional<std::string> encoding = {};
  /// The line of the columns' names. With 0 there is none, and they are "1", "2" and so on.
  std::optional<std::int64_t> header_line = {};
  /// Rows to leave out, such as one of units or totals.
  std::vector<std::int64_t> skip_lines = {};
  /// More texts that mean a missing cell.
  std::vector<std::string> missing = {};
  /// Pads a short row with missing cells. By default it is an error.
  bool pad_rows = false;
  /// The default merges a rare spelling into the usual one, and refuses two that are both common.
  std::optional<Spellings> spellings = {};
  /// Rows of bare delimiters are always left out. Without this, an encoder that was fitted to
  /// another table refuses them, because its results would not line up with the file's rows.
  bool skip_empty_rows = false;
  /// Lets such an encoder accept a row or a column in which every cell is missing.
  bool allow_empty = false;
};

struct Categories {
  /// In order. Each is the commonest spelling of its label.
  std::vector<std::string> names;
  /// int64 [rows]: a position in `names`, or -1 for a missing cell.
  Tensor codes;
};

/// Named columns of cells. It never changes, so copies share it and any threads may use it. Names
/// match whatever their case, and a column is only interpreted when it is asked for. Tensors that
/// come from it are on the CPU.
class WICK_API Table {
 public:
  explicit Table(std::shared_ptr<const detail::TableCells> cells) : cells_(std::move(cells)) {}

  [[nodiscard]] std::int64_t rows() const;
  [[nodiscard]] const std::vector<std::string>& columns() const;
  [[nodiscard]] bool contains(std::string_view column) const;
  /// Where a row starts in the file.
  [[nodiscard]] std::int64_t line(std::int64_t row) const;

  /// float64 [rows], with NaN for a missing cell.
  [[nodiscard]] Tensor numbers(std::string_view column) const;
  [[nodiscard]] Categories categories(std::string_view column) const;
  /// Sentences that name the rare spellings which `categories` merges. Empty if there are none.
  [[nodiscard]] std::vector<std::string> notes(std::string_view column) const;
  /// The cells in UTF-8, without their quotes and outer spaces.
  [[nodiscard]] std::vector<std::string> strings(std::string_view column) const;

 private:
  friend class TableEncoder;

  std::shared_ptr<const detail::TableCells> cells_;
};

/// Reads a CSV or TSV file, plain or gzipped.
[[nodiscard]] WICK_API Table read_table(const std::filesystem::path& path,
                                        const TableOptions& options = {});

/// Reads the bytes of a CSV or TSV file.
[[nodiscard]] WICK_API Table parse_table(std::string_view bytes, const TableOptions& options = {});

/// The name that a cell has as a category, unless spellings are kept. A whole number is written
/// plainly, so "3.0" and "3e+00" give "3". Any other cell is its own name.
[[nodiscard]] WICK_API std::string category_name(std::string_view cell);

/// Whether a spreadsheet would evaluate this cell of a CSV file, which allows formula injection.
/// A signed number and a lone dash are safe.
[[nodiscard]] WICK_API bool is_spreadsheet_formula(std::string_view cell);

enum class TableTask : std::uint8_t { Classification, Regression };

struct TableEncoderOptions {
  /// The column to predict, if there is one.
  std::optional<std::string> target = {};
  /// The default is to classify if the target is text, or a few whole numbers.
  std::optional<TableTask> task = {};
  /// The columns to predict from. The default is all others but constant ones and identifiers.
  std::optional<std::vector<std::string>> features = {};
  std::vector<std::string> ignore = {};
  /// Columns that are categories, whatever they hold.
  std::vector<std::string> categorical = {};
  /// The rows that give the means and the categories, so that others can be held out. The default
  /// is all. The kinds of the columns, and the classes, always come from all.
  Tensor rows = {};
};

/// Turns tables into a network's inputs: numbers standardised, and categories one-hot. It never
/// changes, so copies share it and any threads may use it.
class WICK_API TableEncoder {
 public:
  [[nodiscard]] static TableEncoder fit(const Table& table,
                                        const TableEncoderOptions& options = {});

  /// The reverse of `metadata`. Entries that are not an encoder's are passed over.
  [[nodiscard]] static TableEncoder from_metadata(
      const std::map<std::string, std::string>& metadata);
  /// All that was fitted, for the metadata of a model's state dict. Later releases will read it.
  [[nodiscard]] std::map<std::string, std::string> metadata() const;

  /// Reads a file whose labels are matched by this encoder's rules, in place of
  /// `options.spellings`. An encoder that is fitted to the result has the same rules and the same
  /// `table.version`.
  [[nodiscard]] Table read_table(const std::filesystem::path& path,
                                 TableOptions options = {}) const;

  /// The columns that `features` needs.
  [[nodiscard]] std::vector<std::string> columns() const;
  /// Empty unless the target is classified.
  [[nodiscard]] const std::vector<std::string>& classes() const;
  /// A sentence for each column that `fit` left out, cut short, or merged spellings in.
  [[nodiscard]] const std::vector<std::string>& notes() const;
  /// The number of features.
  [[nodiscard]] std::int64_t width() const;

  /// float32 [rows, width]. Columns are found by name. A category that is new gives zeros.
  /// Each row of the file gives one row, or there is an error: see `TableOptions::allow_empty`.
  [[nodiscard]] Tensor features(const Table& table) const;
  /// A compact form of `features`, with one float32 for each of `columns`: a standardised number, a
  /// category's index, infinity for an unseen category, or NaN for a missing cell.
  [[nodiscard]] Tensor pack(const Table& table) const;
  /// The features of some packed rows.
  [[nodiscard]] Tensor unpack(const Tensor& packed) const;

  /// For classes, int64 [rows] with -1 for a missing cell. For regression, standardised float32
  /// [rows, 1] with NaN.
  [[nodiscard]] Tensor targets(const Table& table) const;
  /// Converts a network's outputs to class probabilities, or to float64 values in the target's
  /// units.
  [[nodiscard]] Tensor decode(const Tensor& outputs) const;

 private:
  explicit TableEncoder(std::shared_ptr<const detail::TableEncoding> encoding)
      : encoding_(std::move(encoding)) {}

  std::shared_ptr<const detail::TableEncoding> encoding_;
};

}  // namespace wick
