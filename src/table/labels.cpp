// A column as categories.
#include <wick/text.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "table/cells.hpp"
#include "table/unicode.hpp"

namespace wick::tables {
namespace {

/// Fills `codes` with positions among the distinct cells.
std::vector<Spelling> read_spellings(const Cells& cells, std::size_t column,
                                     std::span<std::int64_t> codes) {
  std::vector<Spelling> spellings;
  std::unordered_map<std::string_view, std::int64_t> positions;
  cells.scan(column, [&](std::int64_t row, std::string_view cell) {
    if (row == std::ssize(codes)) return false;
    codes[row] = positions.try_emplace(cell, std::ssize(spellings)).first->second;
    if (codes[row] == std::ssize(spellings)) spellings.push_back({cell, row});
    ++spellings[codes[row]].count;
    return true;
  });
  return spellings;
}

bool is_code(std::string_view cell) {
  // Beside these words, NA means "no answer" and not a code.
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

/// "Apple" beside "apple" is the most common typo, whereas "A" beside "a" is often deliberate.
bool differ_in_first_letter_only(std::string_view a, std::string_view b) {
  return a.size() > 2 && !b.empty() && a.substr(1) == b.substr(1);
}

}  // namespace

std::vector<Label> read_labels(const Cells& cells, std::size_t column, Matching matching,
                               std::span<std::int64_t> codes, std::optional<bool> na_is_label) {
  const std::vector<Spelling> spellings = read_spellings(cells, column, codes);
  const bool keep_na = na_is_label ? *na_is_label : are_codes(spellings);
  // Numbers come first, by value. Of one label's spellings the commonest comes first.
  std::vector<std::tuple<double, std::string, std::int64_t, std::size_t>> order;
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    const std::string_view cell = spellings[i].cell;
    const bool missing = is_missing_text(cell) && (!keep_na || cell != "NA");
    if (missing || cells.is_declared_missing(cell)) continue;
    std::string key = label_key(cell, matching);
    const double value = parse_number(key, '.').value_or(INFINITY);
    order.emplace_back(value, std::move(key), -spellings[i].count, i);
  }
  std::sort(order.begin(), order.end());

  std::vector<Label> labels;
  std::vector<std::int64_t> label_of(spellings.size(), -1);
  for (auto& [value, key, rarity, i] : order) {
    const std::string_view cell = spellings[i].cell;
    if (labels.empty() || labels.back().key != key) {
      std::string name = matching == Matching::Exact ? std::string(cell) : category_name(cell);
      labels.push_back({std::move(name), std::move(key), 0, cells.rows});
    }
    labels.back().spellings.push_back(spellings[i]);
    labels.back().count += spellings[i].count;
    labels.back().first_row = std::min(labels.back().first_row, spellings[i].first_row);
    label_of[i] = std::ssize(labels) - 1;
  }
  for (std::int64_t& code : codes) code = label_of[code];
  return labels;
}

const Spelling* competing_spelling(const Cells& cells, const Label& label) {
  const Spelling& usual = label.spellings[0];
  for (const Spelling& other : std::span(label.spellings).subspan(1)) {
    // A spelling is rare in at most min(n / 10, sqrt(n)) rows, where n counts the usual one. A more
    // frequent one could be a minority class.
    const bool rare = other.count == 1
                          ? usual.count > 1 || cells.rows >= 100 ||
                                differ_in_first_letter_only(usual.cell, other.cell)
                          : std::max<std::int64_t>(other.count, 10) <= usual.count / other.count;
    if (!rare && canonical(other.cell) != canonical(usual.cell)) return &other;
  }
  return nullptr;
}

std::vector<std::string> check_spellings(const Cells& cells, std::size_t column,
                                         const std::vector<Label>& labels) {
  std::vector<std::string> variants;
  std::vector<std::string> usuals;
  for (const Label& label : labels) {
    const Spelling& usual = label.spellings[0];
    if (const Spelling* rival =
            cells.options.spellings ? nullptr : competing_spelling(cells, label)) {
      cells.refuse(
          column, rival->first_row,
          text("{} is in {} of the rows and {} in {}, so they may be one label or two. "
               "Set the option spellings to merge or to keep",
               quoted_name(rival->cell), rival->count, quoted_name(usual.cell), usual.count));
    }
    for (const Spelling& other : std::span(label.spellings).subspan(1)) {
      variants.emplace_back(other.cell);
      usuals.push_back(label.name);
    }
  }
  if (variants.empty()) return {};
  return {text("In {}, spellings are merged: {} into {}. The option spellings can keep them apart",
               quoted_name(cells.names[column]), quoted_names(variants), quoted_names(usuals))};
}

}  // namespace wick::tables
