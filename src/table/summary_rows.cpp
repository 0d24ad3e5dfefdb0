// Detects rows that hold totals, subtotals or averages of other rows. A sum can match by chance, so
// a row that looks ordinary needs stronger arithmetic evidence. An "odd" row is one that has empty
// cells or lies near an end of the table.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "table/encoding.hpp"
#include "table/unicode.hpp"

namespace wick::tables {
namespace {

/// A total may have a few other summaries and footnotes beside it.
constexpr std::int64_t kEndRows = 5;
/// After this many rows with no negative number, a column's running sum is assumed only to grow.
constexpr std::int64_t kRowsToCompare = 1000;
constexpr std::size_t kMaxListed = 100;

/// Whether it is one of `words`, which have a bar on each side.
bool says(std::string_view cell, std::string_view words) {
  std::string key = folded(cell);
  if (key.ends_with(':')) key.pop_back();
  return words.find('|' + key + '|') != std::string::npos;
}

bool says_total(std::string_view cell) {
  return says(cell, "|total|totals|totale|totaal|sum|summe|somme|gesamt|") ||
         says(cell, "|subtotal|sous-total|zwischensumme|") || folded(cell).ends_with(" total");
}

/// Counts each row's empty cells, in the columns that most rows fill. "Total" counts as empty too.
class Gaps {
 public:
  explicit Gaps(const Cells& cells) : counts_(cells.rows) {
    std::vector<std::int64_t> empty;
    for (std::size_t column = 0; column < cells.columns.size(); ++column) {
      empty.clear();
      // Folding every cell would double the time of reading.
      const auto has = [&](auto stem) { return cells.columns[column].find(stem) != SIZE_MAX; };
      const bool has_totals = has("otal") || has("OTAL") || has("summe");
      cells.scan(column, [&](std::int64_t row, std::string_view cell) {
        if (cell.empty() || (has_totals && says_total(cell))) empty.push_back(row);
        return true;
      });
      if (std::ssize(empty) * 2 >= cells.rows) continue;
      ++usual_;
      for (const std::int64_t row : empty) ++counts_[row];
    }
  }

  [[nodiscard]] bool any(std::int64_t row) const { return counts_[row] > 0; }
  [[nodiscard]] bool is_bare(std::int64_t row) const {
    return any(row) && counts_[row] * 2 >= usual_;
  }

 private:
  std::vector<std::int32_t> counts_;
  std::int32_t usual_ = 0;
};

/// The place value of a number's last digit, at most 1.
double last_place(double value) {
  double place = 1;
  while (place > 1e-9 && std::abs(std::remainder(value, place)) > place * 1e-4) place /= 10;
  return place;
}

struct Match {
  std::int64_t row;
  double value;
  /// The numbers other than zero that went into it.
  std::int64_t terms;
  bool at_end;
  /// Whether it matches to within rounding error, and not merely to within a hundredth.
  bool exact = true;
  bool is_mean = false;
};

/// The summaries in one column, of the rows above them or of those below.
struct Finding {
  std::size_t column = 0;
  bool downwards = true;
  std::vector<Match> matches = {};
  /// The largest magnitude among the other numbers.
  double largest = 0;
};

/// Takes a column's numbers in turn, and compares each odd row's with those before it.
class Adder {
 public:
  Adder(const Gaps& gaps, Finding& finding) : gaps_(gaps), finding_(finding) {}

  void take(std::int64_t row, double value, bool at_end) {
    const bool odd = at_end || gaps_.any(row);
    if (const std::optional<Match> match = odd ? compare(row, value, at_end) : std::nullopt) {
      finding_.matches.push_back(*match);
      run_start_ = all_;
      before_odd_.clear();
      return;
    }
    if (!odd) before_odd_.clear();
    if (std::ssize(before_odd_) == kEndRows) before_odd_.erase(before_odd_.begin());
    if (odd) before_odd_.push_back(all_);
    all_ = {all_.sum + value, all_.terms + (value != 0 ? 1 : 0), all_.count + 1};
    least_ = std::min(least_, value);
    most_ = std::max(most_, value);
    finding_.largest = std::max(-least_, most_);
  }

 private:
  struct Tally {
    double sum = 0;
    std::int64_t terms = 0;
    std::int64_t count = 0;
  };

  [[nodiscard]] std::optional<Match> compare(std::int64_t row, double value, bool at_end) const {
    if (value == 0) return std::nullopt;
    const double size = std::abs(value);
    // The odd rows just before it may be summaries of another kind.
    for (std::size_t i = before_odd_.size() + 1; i-- > 0;) {
      const Tally& end = i == before_odd_.size() ? all_ : before_odd_[i];
      for (const Tally& start : {run_start_, Tally()}) {
        const std::int64_t terms = end.terms - start.terms;
        const double error = std::abs(end.sum - start.sum - value);
        if (error > 1e-3 * size || terms < (finding_.matches.empty() ? 2 : 1)) continue;
        // The cells may have been rounded after they were added.
        if (error <= std::max(last_place(value) * std::sqrt(terms), 1e-9 * size))
          return Match{row, value, terms, at_end};
      }
    }
    if (!at_end || all_.terms < 2) return std::nullopt;
    if (std::abs(all_.sum - value) <= 0.01 * size)
      return Match{row, value, all_.terms, at_end, false};
    const double place = last_place(value);
    const bool is_mean = gaps_.is_bare(row) && most_ - least_ >= 1000 * place &&
                         std::abs(all_.sum / static_cast<double>(all_.count) - value) <= place / 2;
    if (is_mean) return Match{row, value, all_.terms, at_end, true, true};
    return std::nullopt;
  }

  const Gaps& gaps_;
  Finding& finding_;
  Tally all_;
  Tally run_start_;
  std::vector<Tally> before_odd_;
  double least_ = INFINITY;
  double most_ = -INFINITY;
};

/// Empty if the column cannot hold a total, which spares reading most of a long one.
std::vector<double> read_terms(const Cells& cells, std::size_t column, char decimal,
                               const Gaps& gaps) {
  double largest_odd = 0;
  bool any_bare = false;
  cells.scan(column, [&](std::int64_t row, std::string_view cell) {
    if (!gaps.any(row) && row >= kEndRows && row < cells.rows - kEndRows) return true;
    const double size = std::abs(parse_number(cell, decimal).value_or(0));
    largest_odd = std::max(largest_odd, size);
    any_bare = any_bare || (size > 0 && gaps.is_bare(row));
    return true;
  });
  std::vector<double> values;
  if (largest_odd == 0) return values;
  double sum = 0;
  bool only_grows = !any_bare;
  cells.scan(column, [&](std::int64_t row, std::string_view cell) {
    values.push_back(parse_number(cell, decimal).value_or(NAN));
    if (!std::isnan(values.back()) && !gaps.any(row)) sum += values.back();
    only_grows = only_grows && !(values.back() < 0);
    return !only_grows || row < kRowsToCompare || sum < 100 * largest_odd;
  });
  if (std::ssize(values) < cells.rows) values.clear();
  return values;
}

/// The decimal marks that the column's first numbers leave open.
std::string_view possible_marks(const Cells& cells, std::size_t column) {
  std::string_view marks = ".,";
  const std::string& all = cells.columns[column];
  if (all.find('.') == std::string::npos && all.find(',') == std::string::npos) return ".";
  cells.scan(column, [&](std::int64_t row, std::string_view cell) {
    const bool point = parse_number(cell, '.').has_value();
    if (point != parse_number(cell, ',').has_value()) marks = point ? "." : ",";
    return marks.size() > 1 && row < kRowsToCompare;
  });
  return marks;
}

std::vector<Finding> search(const Cells& cells, std::size_t column, const Gaps& gaps) {
  std::vector<Finding> findings;
  for (const char decimal : possible_marks(cells, column)) {
    const std::vector<double> values = read_terms(cells, column, decimal, gaps);
    for (const bool downwards : {true, false}) {
      Finding finding{column, downwards};
      Adder adder(gaps, finding);
      for (std::int64_t i = 0; i < std::ssize(values); ++i) {
        const std::int64_t row = downwards ? i : cells.rows - 1 - i;
        if (!std::isnan(values[row])) adder.take(row, values[row], i >= cells.rows - kEndRows);
      }
      if (!finding.matches.empty()) findings.push_back(std::move(finding));
    }
  }
  return findings;
}

/// What else is in a row that has a match.
struct RowFacts {
  std::set<std::size_t> summed_columns;
  std::size_t numbers = 0;
  bool has_text = false;
  bool says_total = false;
};

std::map<std::int64_t, RowFacts> facts_of(const Cells& cells, const std::vector<Finding>& found) {
  std::map<std::int64_t, RowFacts> facts;
  for (const Finding& finding : found) {
    for (const Match& match : finding.matches) {
      RowFacts& row = facts[match.row];
      if (match.exact) row.summed_columns.insert(finding.column);
    }
  }
  for (std::size_t column = 0; column < cells.columns.size() && !facts.empty(); ++column) {
    auto next = facts.begin();
    cells.scan(column, [&](std::int64_t row, std::string_view cell) {
      if (row != next->first) return true;
      RowFacts& known = next->second;
      if (is_number(cell)) {
        ++known.numbers;
      } else if (!is_missing_number(cell)) {
        known.has_text = true;
        known.says_total = known.says_total || says_total(cell);
      }
      return ++next != facts.end();
    });
  }
  return facts;
}

bool is_beyond_chance(const Finding& finding, const Match& match, const RowFacts& row,
                      const Gaps& gaps) {
  const double size = std::abs(match.value);
  const bool stands_out = size > finding.largest;
  if (row.says_total && !match.is_mean && (match.at_end || stands_out)) return true;
  if (!match.exact || row.summed_columns.size() * 3 < row.numbers) return false;
  if (match.is_mean) return match.terms >= 8;

  const double steps = size / last_place(match.value);
  // Subtotals follow one another to the end of the table.
  const bool to_the_end = finding.matches.back().at_end;
  const bool in_series = to_the_end && finding.matches.size() >= 3;
  if (gaps.any(match.row) && in_series && stands_out && steps >= 20) return true;
  if (gaps.is_bare(match.row) && match.terms >= 3) {
    // Among gains and losses, a total need not be the largest number.
    if (match.at_end && steps >= 10'000) return true;
    if (stands_out && (steps >= 1000 || (to_the_end && match.terms >= 8))) return true;
  }
  const bool odd = gaps.any(match.row) || row.has_text || row.summed_columns.size() > 1;
  // In a series that doubles, each number is the sum of those before it.
  return odd && match.terms >= 5 && steps >= 100 && size > 2.1 * finding.largest;
}

[[noreturn]] void refuse(const Cells& cells, const Finding& finding, const Gaps& gaps) {
  std::set<std::int64_t> rows;
  for (const Match& match : finding.matches) rows.insert(match.row);
  // The bare rows beyond the last one are other summaries, or footnotes.
  const Match& last = finding.matches.back();
  const std::int64_t step = finding.downwards ? 1 : -1;
  for (std::int64_t row = last.row + step;
       last.at_end && row >= 0 && row < cells.rows && gaps.is_bare(row); row += step)
    rows.insert(row);

  std::string lines;
  std::size_t listed = 0;
  for (const std::int64_t row : rows) {
    if (listed++ < kMaxListed) lines += text("{}{}", lines.empty() ? "" : ",", cells.line(row));
  }
  if (listed > kMaxListed) lines += text(" and {} more", listed - kMaxListed);
  const Match& first = finding.matches.front();
  cells.refuse(finding.column, first.row,
               text("this is the {} of the rows {}. Delete {} out with the option skip_lines {}",
                    first.is_mean ? "average" : "total", finding.downwards ? "above" : "below",
                    listed == 1 ? "the row, or leave it" : "such rows, or leave them", lines));
}

/// A median or a count matches no sum, so it is recognised by its label in a sparse row at the end.
void refuse_named_statistics(const Cells& cells, const Gaps& gaps) {
  for (std::int64_t last = std::max(cells.rows - kEndRows, kEndRows); last < cells.rows; ++last) {
    for (std::size_t column = 0; gaps.is_bare(last) && column < cells.columns.size(); ++column) {
      cells.scan(column, [&](std::int64_t row, std::string_view cell) {
        if (row != last || !says(cell, "|average|mean|median|count|mittelwert|anzahl|moyenne|"))
          return true;
        cells.refuse(
            column, row,
            text("this row is a summary. Delete it, or leave it out with the option skip_lines {}",
                 cells.line(row)));
      });
    }
  }
}

}  // namespace

void refuse_summary_rows(const Cells& cells) {
  if (cells.rows < 3) return;
  const Gaps gaps(cells);
  std::vector<std::vector<Finding>> by_column(cells.columns.size());
  for_each_column(by_column.size(), cells.rows,
                  [&](std::size_t column) { by_column[column] = search(cells, column, gaps); });
  std::vector<Finding> findings;
  for (const std::vector<Finding>& found : by_column)
    findings.insert(findings.end(), found.begin(), found.end());

  const std::map<std::int64_t, RowFacts> facts = facts_of(cells, findings);
  for (const Finding& finding : findings) {
    const auto is_proof = [&](const Match& match) {
      return is_beyond_chance(finding, match, facts.at(match.row), gaps);
    };
    if (std::ranges::any_of(finding.matches, is_proof)) refuse(cells, finding, gaps);
  }
  refuse_named_statistics(cells, gaps);
}

}  // namespace wick::tables
