#include "models/tokenizer/subword_model.hpp"

#include <wick/json.hpp>

#include <utility>

#include "base/text.hpp"

namespace wick::models {

SubwordModel::SubwordModel(const Json& model, Vocabulary vocabulary)
    : vocabulary_(std::move(vocabulary)) {
  model.each_member([&](const std::string& key, const Json& value) {
    // Format 2.0's `byte_level` is saved as the pre-tokenizer that format 1.0 has for it.
    if (key == "type" || key == "vocab" || key == "merges" || key == "byte_level") return;
    // Only format 2.0 has null for no limit.
    const bool has_no_limit = key == "max_input_chars_per_word" && value.is_null();
    settings_ += text("{}: {}, ", json_string(key), has_no_limit ? "2147483647" : value.dump());
  });
}

std::string SubwordModel::to_json() const {
  return text(R"({{"type": "{}", {}{}}})", type(), settings_, token_lists());
}

std::unique_ptr<SubwordModel> read_subword_model(const Json& model) {
  if (!model.is_object()) model.refuse("but a tokenizer.json has an object there");
  // Old files have no type, so it is inferred from their keys.
  std::string_view implied = model["vocab"].is_array() ? "Unigram" : "WordLevel";
  if (model.contains("max_input_chars_per_word")) implied = "WordPiece";
  if (model.contains("merges")) implied = "BPE";
  if (model["type"].is_null() && implied == "WordLevel")
    model["type"].refuse("and the keys are those of WordLevel, which Wick does not support");
  using Reader = std::unique_ptr<SubwordModel> (*)(const Json&);
  return read_choice<Reader>(
      model["type"], {{"WordPiece", read_word_piece}, {"BPE", read_bpe}, {"Unigram", read_unigram}},
      implied)(model);
}

}  // namespace wick::models
