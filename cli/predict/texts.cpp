// `wick predict` for a tuned text classifier.
#include <wick/text.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "format.hpp"
#include "predict/predictions.hpp"
#include "predict/result_rows.hpp"
#include "printable.hpp"
#include "tasks/inputs.hpp"
#include "trained/text_model.hpp"

namespace wick::cli {
namespace {

/// Rows of bare delimiters are not in a `Table`, so the results would not line up with the file. An
/// encoder checks for them, even if it has no columns.
void check_no_row_is_skipped(const Table& table) {
  (void)TableEncoder::from_metadata({{"table.version", "2"}, {"table.columns", "0"}}).pack(table);
}

/// Returns the best class of each row that has a text.
std::vector<std::vector<models::Prediction>> classify_rows(
    const models::TextClassifier& classifier, const TextFacts& facts, const Table& table,
    const std::vector<std::string>& cells, const std::string& file, bool allow_empty) {
  std::vector<std::string> texts;
  std::vector<std::int64_t> lines;
  LongTextCount long_texts(classifier.max_seq_length());
  for (std::int64_t row = 0; row < table.rows(); ++row) {
    if (cells[row].empty() && allow_empty) continue;
    if (cells[row].empty()) {
      fail(ErrorKind::Value,
           "{}, line {}: the column {} has no text. To give such rows no prediction, pass "
           "--allow-empty",
           file, table.line(row), quoted_name(facts.column));
    }
    texts.push_back(cells[row]);
    lines.push_back(table.line(row));
    long_texts.add(std::ssize(classifier.tokenizer().encode(cells[row]).input_ids), lines.back());
  }
  if (const auto note = long_texts.note(facts.long_texts, file))
    std::cerr << without_controls(*note) << '\n';
  std::vector<std::vector<models::Prediction>> best;
  with_text_names([&](std::int64_t i) { return text("the text on line {} of {}", lines[i], file); },
                  [&] { best = classifier.classify(texts, {.top_k = 1}); });
  return best;
}

}  // namespace

std::string predict_texts(const std::filesystem::path& folder, const PredictSettings& settings) {
  TextFacts facts = TextFacts::load(folder);
  facts.column = settings.text.value_or(facts.column);
  facts.long_texts = settings.long_texts.value_or(facts.long_texts);
  std::ranges::copy(settings.reading.missing, std::back_inserter(facts.missing));
  const auto classifier = models::TextClassifier::from_pretrained(
      std::filesystem::absolute(folder).string(), {.device = settings.device}, {facts.long_texts});

  std::vector<std::string> columns = settings.keep;
  columns.insert(columns.end(), {"prediction", "probability"});
  ResultRows rows(std::move(columns), settings.json);
  for (const std::string& file : settings.files) {
    const Table table = read_table(file, settings.reading);
    const std::vector<std::string> cells = read_texts(table, facts);
    check_no_row_is_skipped(table);
    const KeptColumns kept(table, settings.keep);
    const auto best =
        classify_rows(classifier, facts, table, cells, file, settings.reading.allow_empty);
    auto next = best.begin();
    for (std::int64_t row = 0; row < table.rows(); ++row) {
      kept.add_row(row, rows);
      if (cells[row].empty()) {
        rows.add_text("");
        rows.add_number(NAN, "");
        continue;
      }
      const models::Prediction& prediction = (next++)->front();
      rows.add_text(prediction.label);
      rows.add_number(prediction.probability, text("{:.4f}", prediction.probability));
    }
  }
  return rows.finish();
}

}  // namespace wick::cli
