#include "trained/text_model.hpp"

#include <wick/io.hpp>

#include <algorithm>

#include "format.hpp"
#include "long_texts.hpp"
#include "printable.hpp"
#include "trained/table_model.hpp"

namespace wick::cli {

bool TextFacts::are_in(const std::filesystem::path& folder) {
  std::error_code ignored;
  return exists(folder / kTextFactsFile, ignored);
}

TextFacts TextFacts::load(const std::filesystem::path& folder) {
  const StateDict state = wick::load(folder / kTextFactsFile);
  stored_integer(state, "texts.version", 1, 1);
  const auto choices = long_texts_choices();
  const auto choice = choices.find(stored_text(state, "texts.long_texts"));
  if (choice == choices.end()) refuse_stored(state, "texts.long_texts");
  TextFacts facts{stored_text(state, "texts.column"), choice->second, {}};
  while (state.metadata.contains(missing_key(facts.missing.size())))
    facts.missing.push_back(state.metadata.at(missing_key(facts.missing.size())));
  return facts;
}

void TextFacts::save(const std::filesystem::path& folder) const {
  StateDict state;
  state.metadata = metadata();
  wick::save(state, folder / kTextFactsFile);
}

Metadata TextFacts::metadata() const {
  Metadata all{
      {"texts.version", "1"}, {"texts.column", column}, {"texts.long_texts", name_of(long_texts)}};
  for (std::size_t i = 0; i < missing.size(); ++i)
    all[missing_key(i)] = replace_invalid_bytes(missing[i]);
  return all;
}

std::vector<std::string> read_texts(const Table& table, const TextFacts& facts) {
  std::vector<std::string> texts = table.strings(facts.column);
  for (std::string& cell : texts) {
    const bool blank = cell.find_first_not_of(" \t\r\n") == std::string::npos;
    if (blank || std::ranges::count(facts.missing, cell) > 0) cell.clear();
  }
  return texts;
}

void LongTextCount::add(std::int64_t tokens, std::int64_t line) {
  if (tokens <= max_tokens_) return;
  if (count_++ == 0) first_line_ = line;
  longest_ = std::max(longest_, tokens);
}

std::optional<std::string> LongTextCount::note(models::LongTexts choice,
                                               const std::string& file) const {
  if (count_ == 0) return std::nullopt;
  const std::string found = text(
      "{} has {} of over {} tokens, which is the most that the model reads. The first is on "
      "line {}, and the longest has {} tokens",
      file, counted(count_, "text"), max_tokens_, first_line_, longest_);
  if (choice == models::LongTexts::Truncate) return found + ". Such texts are cut to fit";
  if (choice == models::LongTexts::Average)
    return found + ". Such texts are read in windows, whose logits are averaged";
  fail(ErrorKind::Value,
       "{}. Give --long-texts truncate to cut such texts, or --long-texts average to read them in "
       "windows",
       found);
}

}  // namespace wick::cli
