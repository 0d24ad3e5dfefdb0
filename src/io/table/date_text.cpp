#include "io/table/date_text.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "io/table/unicode.hpp"

namespace wick::tables {
namespace {

struct Parts {
  /// The length of each run of digits.
  std::vector<std::size_t> digits;
  bool has_month = false;
  bool has_clock = false;
};

bool is_month(std::string_view word) {
  constexpr auto kMonths = std::to_array<std::string_view>(
      {"january", "february", "march", "april", "may", "june", "july", "august", "september",
       "october", "november", "december"});
  return word.size() >= 3 &&
         std::ranges::any_of(kMonths, [&](auto month) { return month.starts_with(word); });
}

/// Empty if it has anything that no date or time has.
std::optional<Parts> parts_of(std::string_view cell) {
  if (cell.find_first_of("0123456789") == std::string_view::npos) return std::nullopt;
  const std::string key = folded(cell);
  const bool colon = key.find(':') != std::string::npos;
  Parts parts{{}, false, colon};
  for (std::string_view rest = key; !rest.empty();) {
    const std::string_view number = rest.substr(0, rest.find_first_not_of("0123456789"));
    const std::string_view word =
        rest.substr(0, rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
    if (!number.empty()) {
      parts.digits.push_back(number.size());
    } else if (is_month(word)) {
      parts.has_month = true;
    } else if ((!parts.digits.empty() && (word == "am" || word == "pm")) ||
               (colon && (word == "t" || word == "z" || word == "utc"))) {
      parts.has_clock = true;
    } else if (std::string_view("-+/.,: ").find(rest[0]) == std::string_view::npos) {
      return std::nullopt;
    }
    rest.remove_prefix(std::max<std::size_t>(number.size() + word.size(), 1));
  }
  return parts;
}

}  // namespace

bool could_be_date_or_time(std::string_view cell) {
  const std::optional<Parts> parts = parts_of(cell);
  return parts && (parts->digits.size() > 1 || parts->has_month || parts->has_clock);
}

bool is_date_or_time(std::string_view cell) {
  const std::optional<Parts> parts = parts_of(cell);
  if (!parts) return false;
  const std::vector<std::size_t>& digits = parts->digits;
  if (parts->has_month || (parts->has_clock && digits.back() >= 2)) return true;
  if (digits.size() == 2) return digits[0] == 4 && digits[1] == 2;
  if (digits.size() != 3 || digits[1] > 2) return false;
  const auto [shorter, longer] = std::minmax(digits[0], digits[2]);
  return (longer == 4 && shorter <= 2) ||
         (longer == 2 && (cell.size() == 8 || cell.find('/') != std::string_view::npos));
}

}  // namespace wick::tables
