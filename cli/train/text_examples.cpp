#include "train/text_examples.hpp"

#include <zlib.h>
#include <wick/text.hpp>

#include <algorithm>
#include <map>
#include <set>

#include "format.hpp"
#include "trained/text_model.hpp"

namespace wick::cli {
namespace {

Rows rows_with_text(const Table& table, const std::vector<std::string>& texts,
                    const Targets& targets, std::vector<std::string>& notes) {
  Rows rows;
  Rows without;
  std::set<std::int64_t> classes;
  for (const std::int64_t row : targets.rows) {
    (texts[row].empty() ? without : rows).push_back(row);
    if (!texts[row].empty()) classes.insert(targets.classes[row]);
  }
  for (std::int64_t i = 0; i < std::ssize(targets.names); ++i) {
    if (!classes.contains(i))
      fail(ErrorKind::Value, "no row of the class {} has a text", quoted_name(targets.names[i]));
  }
  if (!without.empty()) {
    notes.push_back(text("Rows with no text are left out: {}, from line {} on", without.size(),
                         table.line(without[0])));
  }
  return rows;
}

/// `originals` maps each row to the first row with the same text.
void note_copies(const Table& table, const std::map<std::int64_t, std::int64_t>& originals,
                 const Targets& targets, std::vector<std::string>& notes) {
  Rows copies;
  Rows at_odds;
  for (const auto& [row, original] : originals) {
    if (row != original) copies.push_back(row);
    if (targets.classes[row] != targets.classes[original]) at_odds.push_back(row);
  }
  if (copies.empty()) return;
  notes.push_back(
      text("Rows that repeat an earlier text: {}, from line {} on. No text is both trained and "
           "tested on",
           copies.size(), table.line(copies[0])));
  if (at_odds.empty()) return;
  notes.push_back(text("Those that give it another target: {}, such as line {} against line {}",
                       at_odds.size(), table.line(at_odds[0]),
                       table.line(originals.at(at_odds[0]))));
}

/// Splits the distinct texts, and puts each copy with its original.
Split split_with_copies(const std::map<std::int64_t, std::int64_t>& originals,
                        const Targets& targets, double share) {
  Rows distinct;
  for (const auto& [row, original] : originals) {
    if (row == original) distinct.push_back(row);
  }
  const Rows held_out = split_examples(distinct, targets.classes, share).held_out;
  Split split;
  for (const auto& [row, original] : originals)
    (std::ranges::binary_search(held_out, original) ? split.held_out : split.kept).push_back(row);
  return split;
}

}  // namespace

TextExamples choose_examples(const Table& table, const std::vector<std::string>& texts,
                             const Targets& targets, const models::TextTask& model,
                             const TrainSettings& settings) {
  const models::LongTexts choice = settings.long_texts.value_or(models::LongTexts::Refuse);
  TextExamples examples;
  LongTextCount long_texts(model.max_seq_length());
  // Texts are compared by their tokens, since the tokenizer may ignore case and spacing.
  std::map<std::vector<std::int32_t>, std::int64_t> first_rows;
  std::map<std::int64_t, std::int64_t> originals;
  uLong crc = 0;
  for (const std::int64_t row : rows_with_text(table, texts, targets, examples.notes)) {
    std::vector<std::int64_t> ids = model.tokenizer().encode(texts[row]).input_ids;
    if (ids.empty()) fail(ErrorKind::Value, "the text on line {} has no tokens", table.line(row));
    long_texts.add(std::ssize(ids), table.line(row));
    if (choice == models::LongTexts::Truncate && std::ssize(ids) > model.max_seq_length())
      ids = model.tokenizer().encode(texts[row], {.max_length = model.max_seq_length()}).input_ids;
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(ids.data()), ids.size() * sizeof(ids[0]));
    originals[row] = first_rows.try_emplace({ids.begin(), ids.end()}, row).first->second;
  }
  if (const auto note = long_texts.note(choice, settings.data.string()))
    examples.notes.push_back(*note);
  note_copies(table, originals, targets, examples.notes);
  examples.split = split_with_copies(originals, targets, settings.test_share);
  examples.digest = std::to_string(crc);
  return examples;
}

}  // namespace wick::cli
