#pragma once

#include <string>
#include <string_view>

namespace wick::cli {

/// A cell of a CSV file. A text that a spreadsheet would run as a formula, or turn into a number or
/// a date that reads otherwise, gets an apostrophe first.
std::string csv_cell(std::string_view plain);
/// The same for a cell that may be a measurement, so that 1.50 stays a number.
std::string csv_value(std::string_view plain);

}  // namespace wick::cli
