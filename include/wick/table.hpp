// Reads CSV and TSV files, and encodes their columns as a network's input features.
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
  /// The decimal separator: a point or a comma. The other may then separate thousands.
  std::optional<char> decimal = {};
  /// A name that iconv knows, such as "gbk". The default is UTF-8. A byte-order mark overrides it.
  std::optional<std::string> encoding = {};
  /// The line that holds the column names. 0 means no header, and names the columns "1", "2" and so
  /// on.
  std::optional<std::int64_t> header_line = {};
  /// Line numbers to skip, such as a row of units or totals.
  std::vector<std::int64_t> skip_lines = {};
  /// Additional strings that mark a missing cell.
  std::vector<std::string> missing = {};
  /// Pads a short row with missing cells. By default it is an error.
  bool pad_rows = false;
  /// By default, a rare spelling is merged into the usual one, and two common spellings of the same
  /// label are an error.
  std::optional<Spellings> spellings = {};
  /// Rows that hold only delimiters are always skipped. Unless this is set, an encoder that was
  /// fitted to another table then rejects this table, because its results would not line up with
  /// the file's rows.
  bool skip_empty_rows = false;
  /// Lets an encoder that was fitted to another table accept a row or a column in which every cell
  /// is missing.
  bool allow_empty = false;
};

struct Categories {
  /// The category names, in order. Each is the most common spelling of its label.
  std::vector<std::string> names;
  /// int64 [rows]: a position in `names`, or -1 for a missing cell.
  Tensor codes;
};

/// A table of named columns. It is immutable, so copies share their data and any number of threads
/// may use it. Column names are case-insensitive, and a column is parsed only when it is requested.
/// The tensors that it returns are on the CPU.
class WICK_API Table {
 public:
  explicit Table(std::shared_ptr<const detail::TableCells> cells) : cells_(std::move(cells)) {}

  [[nodiscard]] std::int64_t rows() const;
  [[nodiscard]] const std::vector<std::string>& columns() const;
  [[nodiscard]] bool contains(std::string_view column) const;
  /// Returns the line of the file on which a row starts.
  [[nodiscard]] std::int64_t line(std::int64_t row) const;

  /// Returns the column as float64 [rows], with NaN for a missing cell.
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

/// Returns a cell's category name, as used unless spellings are kept. Whole numbers are normalised,
/// so "3.0" and "3e+00" give "3". Any other cell is returned unchanged.
[[nodiscard]] WICK_API std::string category_name(std::string_view cell);

/// Whether a spreadsheet would evaluate this cell of a CSV file, which allows formula injection.
/// A signed number and a lone dash are safe.
[[nodiscard]] WICK_API bool is_spreadsheet_formula(std::string_view cell);

enum class TableTask : std::uint8_t { Classification, Regression };

struct TableEncoderOptions {
  /// The column to predict, if there is one.
  std::optional<std::string> target = {};
  /// The default is classification if the target is text or has only a few distinct whole numbers.
  std::optional<TableTask> task = {};
  /// The columns to predict from. The default is every other column, except constant columns and
  /// identifiers.
  std::optional<std::vector<std::string>> features = {};
  std::vector<std::string> ignore = {};
  /// Columns to treat as categorical, whatever they hold.
  std::vector<std::string> categorical = {};
  /// The training rows, from which the statistics and the categories are fitted, so that other rows
  /// can be held out. The default is all rows. Column types and target classes always come from all
  /// rows.
  Tensor rows = {};
};

/// Encodes tables as a network's inputs: it standardises numbers and one-hot encodes categories. It
/// is immutable, so copies share their data and any number of threads may use it.
class WICK_API TableEncoder {
 public:
  [[nodiscard]] static TableEncoder fit(const Table& table,
                                        const TableEncoderOptions& options = {});

  /// Rebuilds an encoder from the result of `metadata`. Unrelated entries are ignored.
  [[nodiscard]] static TableEncoder from_metadata(
      const std::map<std::string, std::string>& metadata);
  /// Serialises the fitted encoder, for the metadata of a model's state dict. Later releases will
  /// be able to read it.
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
  /// Returns a note for each column that `fit` dropped, or whose categories it truncated or merged.
  [[nodiscard]] const std::vector<std::string>& notes() const;
  /// The number of features.
  [[nodiscard]] std::int64_t width() const;

  /// Returns the features as float32 [rows, width]. Columns are matched by name, and an unseen
  /// category encodes as zeros. Each row of the file gives one row of features, or else the call
  /// throws: see `TableOptions::allow_empty`.
  [[nodiscard]] Tensor features(const Table& table) const;
  /// A compact form of `features`, with one float32 for each of `columns`: a standardised number, a
  /// category's index, infinity for an unseen category, or NaN for a missing cell.
  [[nodiscard]] Tensor pack(const Table& table) const;
  /// Expands rows of the result of `pack` into features.
  [[nodiscard]] Tensor unpack(const Tensor& packed) const;

  /// For classification, returns int64 [rows] with -1 for a missing cell. For regression, returns
  /// standardised float32 [rows, 1] with NaN for a missing cell.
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
