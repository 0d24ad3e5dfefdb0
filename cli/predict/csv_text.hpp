#pragma once

#include <string>
#include <string_view>

namespace wick::cli {

/// A cell of a CSV file. A text that a spreadsheet would run as a formula gets an apostrophe first.
std::string csv_cell(std::string_view plain);

}  // namespace wick::cli
