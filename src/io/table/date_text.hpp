// Tells dates and times from other text. Nothing here reads their value.
#pragma once

#include <string_view>

namespace wick::tables {

/// Whether a spreadsheet in some country might take it for one, as it does "1-2" and "SEPT2".
bool could_be_date_or_time(std::string_view cell);
/// Whether it is hardly anything else, as "18-25" and "1.2.3" are.
bool is_date_or_time(std::string_view cell);

}  // namespace wick::tables
