// What a `TableEncoder` holds.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "table/cells.hpp"

namespace wick::tables {

struct ColumnEncoding {
  [[nodiscard]] bool is_number() const { return categories.empty(); }
  /// The features that it gives.
  [[nodiscard]] std::int64_t width() const {
    return (is_number() ? 1 : std::ssize(categories)) + (marks_missing ? 1 : 0);
  }
  void add_category(std::string name);

  std::string name;
  Matching matching;
  double mean = 0;
  double scale = 1;
  std::vector<std::string> categories = {};
  /// By `label_key`.
  std::unordered_map<std::string, std::int64_t> positions = {};
  /// Whether a last feature is 1 for a missing cell.
  bool marks_missing = false;
};

/// Refuses a table that lacks one of `names`. If the encoder has both x and X, neither stands in
/// for the other.
void check_names(const Cells& cells, const detail::TableEncoding& encoding,
                 std::vector<std::string> names);
/// Refuses empty rows, empty columns and a row of units. `packed` is [features, rows].
void check_filled(const Cells& cells, std::span<const ColumnEncoding> features,
                  std::span<const float> packed);

/// Calls `work` with each number below `count`, on all threads. If several fail, the error is that
/// of the first, whatever the timing.
void for_each_column(std::size_t count, std::int64_t rows,
                     const std::function<void(std::size_t)>& work);

}  // namespace wick::tables

namespace wick::detail {

struct TableEncoding {
  std::vector<tables::ColumnEncoding> features;
  std::optional<tables::ColumnEncoding> target;
  std::vector<std::string> notes;
  tables::Matching matching = tables::Matching::Folded;
  std::weak_ptr<const TableCells> fitted_to;
};

}  // namespace wick::detail
