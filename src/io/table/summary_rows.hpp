// Finds totals, subtotals and averages, which would pass for examples, and mostly extreme ones.
#pragma once

#include "io/table/cells.hpp"

namespace wick::tables {

/// The error names all of their lines.
void refuse_summary_rows(const Cells& cells);

}  // namespace wick::tables
