#include "models/tokenizer/config_agreement.hpp"

#include <optional>
#include <string>

#include "base/text.hpp"
#include "models/tokenizer/json_fields.hpp"
#include "models/tokenizer/metaspace.hpp"

namespace wick::models {
namespace {

/// What the steps of a tokenizer.json do.
struct Effects {
  explicit Effects(const TokenizerRecipe& recipe) {
    for (const Json& step : read_steps(recipe.normalizer, "normalizers")) add(step);
    for (const Json& step : read_steps(recipe.pre_tokenizer, "pretokenizers")) add(step);
  }

  void add(const Json& step) {
    const std::string_view type = step["type"].view();
    if (type.starts_with("Bert")) is_bert = true;
    if (type == "BertNormalizer") {
      const bool lowercase = step["lowercase"].boolean();
      lowers_case = lowers_case || lowercase;
      strips_accents = strips_accents || step["strip_accents"].boolean(lowercase);
      splits_chinese = splits_chinese || step["handle_chinese_chars"].boolean();
    }
    if (type == "Lowercase") lowers_case = true;
    if (type == "StripAccents") strips_accents = true;
    if (type == "Prepend" || (type == "ByteLevel" && step["add_prefix_space"].boolean()) ||
        (type == "Metaspace" && Metaspace(step).prepend != Metaspace::Prepend::Never))
      adds_space = true;
  }

  bool is_bert = false;
  bool lowers_case = false;
  bool strips_accents = false;
  bool splits_chinese = false;
  bool adds_space = false;
};

/// Throws unless `key` agrees with what tokenizer.json does. A null key stands for `otherwise`, or
/// agrees if there is none.
void check_flag(const Json& key, bool is_done, std::string_view action,
                std::optional<bool> otherwise = {}) {
  if (key.boolean(otherwise.value_or(is_done)) == is_done) return;
  key.refuse(
      text("but tokenizer.json does {}{}. Wick follows tokenizer.json: change one file to "
           "agree with the other",
           is_done ? "" : "not ", action));
}

}  // namespace

void check_agreement(const TokenizerRecipe& recipe) {
  const Json& config = recipe.config;
  const Effects does(recipe);
  if (does.is_bert) {
    check_flag(config["do_lower_case"], does.lowers_case, "lower the case");
    check_flag(config["tokenize_chinese_chars"], does.splits_chinese, "part Chinese characters");
    if (config.contains("strip_accents"))
      check_flag(config["strip_accents"], does.strips_accents, "strip accents", does.lowers_case);
  } else {
    check_flag(config["add_prefix_space"], does.adds_space, "put a space before the text");
  }
}

}  // namespace wick::models
