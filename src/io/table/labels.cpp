// A column as categories.
#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "io/table/cells.hpp"
#include "io/table/number_text.hpp"

namespace wick::tables {
namespace {

struct Spelling {
  std::string_view cell;
  std::int64_t first_row;
  std::int64_t count = 0;
};

/// Fills `codes` with positions among the distinct cells. A column of names has as many as it has
/// rows, so the hash table is flat, with no allocation for each.
std::vector<Spelling> read_spellings(const Cells& cells, std::size_t column,
                                     std::span<std::int64_t> codes) {
  std::vector<Spelling> spellings;
  std::vector<std::int64_t> slots(16, -1);
  const auto slot_of = [&](std::string_view cell) -> std::int64_t& {
    for (std::size_t at = std::hash<std::string_view>()(cell);; ++at) {
      std::int64_t& slot = slots[at & (slots.size() - 1)];
      if (slot < 0 || spellings[slot].cell == cell) return slot;
    }
  };
  cells.scan(column, [&](std::int64_t row, std::string_view cell) {
    if (row == std::ssize(codes)) return false;
    std::int64_t& slot = slot_of(cell);
    if (slot < 0) {
      slot = std::ssize(spellings);
      spellings.push_back({cell, row});
    }
    codes[row] = slot;
    ++spellings[slot].count;
    if (spellings.size() * 2 > slots.size()) {
      slots.assign(slots.size() * 4, -1);
      for (std::int64_t i = 0; i < std::ssize(spellings); ++i) slot_of(spellings[i].cell) = i;
    }
    return true;
  });
  return spellings;
}

bool is_code(std::string_view cell) {
  // Beside these, NA is an answer that was not given.
  constexpr auto kAnswers = std::to_array<std::string_view>(
      {"YES", "TRUE", "FALSE", "OFF", "MALE", "LOW", "HIGH", "POS", "NEG", "PASS", "FAIL", "BAD"});
  return cell.size() >= 2 && cell.size() <= 5 &&
         std::ranges::all_of(cell, [](char c) { return c >= 'A' && c <= 'Z'; }) &&
         std::ranges::find(kAnswers, cell) == kAnswers.end();
}

/// Among EU and APAC, NA is North America, and among DE and FR it is Namibia.
bool are_codes(const std::vector<Spelling>& spellings) {
  std::int64_t codes = 0;
  std::int64_t others = 0;
  for (const Spelling& spelling : spellings) {
    if (!is_missing_text(spelling.cell))
      (is_code(spelling.cell) ? codes : others) += spelling.count;
  }
  return codes > others * 20;
}

}  // namespace

std::vector<Label> read_labels(const Cells& cells, std::size_t column,
                               std::span<std::int64_t> codes, std::optional<bool> na_is_label) {
  const std::vector<Spelling> spellings = read_spellings(cells, column, codes);
  const bool keep_na = na_is_label ? *na_is_label : are_codes(spellings);
  // Numbers come first, by value. Of one label's spellings the commonest comes first.
  std::vector<std::tuple<double, std::string, std::int64_t, std::size_t>> order;
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    const std::string_view cell = spellings[i].cell;
    const bool missing = is_missing_text(cell) && (!keep_na || cell != "NA");
    if (missing || cells.is_declared_missing(cell)) continue;
    std::string key = label_key(cell);
    const double value = parse_number(key, '.').value_or(INFINITY);
    order.emplace_back(value, std::move(key), -spellings[i].count, i);
  }
  std::sort(order.begin(), order.end());

  std::vector<Label> labels;
  std::vector<std::int64_t> label_of(spellings.size(), -1);
  for (auto& [value, key, rarity, i] : order) {
    if (labels.empty() || labels.back().key != key)
      labels.push_back({plain_label(spellings[i].cell), std::move(key), 0, cells.rows});
    labels.back().count += spellings[i].count;
    labels.back().first_row = std::min(labels.back().first_row, spellings[i].first_row);
    label_of[i] = std::ssize(labels) - 1;
  }
  for (std::int64_t& code : codes) code = label_of[code];
  return labels;
}

}  // namespace wick::tables
