// Finds how a table is laid out, from its first rows.
#pragma once

#include <wick/table.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace wick::tables {

/// The rows that are looked at.
constexpr std::int64_t kSampleRows = 200;

struct Layout {
  char delimiter = ',';
  /// 0 if there is no header, and empty if the start has no whole row to judge by.
  std::optional<std::int64_t> header_line;
  /// 2 if the first line is Excel's "sep=;".
  std::int64_t first_line = 1;
};

/// `start` is the start of the text, or with `more` false all of it.
Layout find_layout(const std::string& start, bool more, const TableOptions& options,
                   const std::string& source);

}  // namespace wick::tables
