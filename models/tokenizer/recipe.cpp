#include "models/tokenizer/recipe.hpp"

#include "base/text.hpp"
#include "models/hub/model_folder.hpp"
#include "models/hub/onnx_files.hpp"
#include "models/tokenizer/config_agreement.hpp"
#include "models/tokenizer/format_2.hpp"
#include "models/tokenizer/special_tokens.hpp"
#include "models/tokenizer/tokenizer_class.hpp"
#include "models/tokenizer/vocabulary_files.hpp"

namespace wick::models {

TokenizerRecipe TokenizerRecipe::of_model(const Json& model) {
  const Json none = made_stage("null");
  return {read_subword_model(model), {}, none, none, none, none, none, none};
}

TokenizerRecipe TokenizerRecipe::from_file(const Json& file) {
  file["version"].allow_only({R"("1.0")", R"("2.0")"});
  TokenizerRecipe recipe{.model = read_subword_model(file["model"]),
                         .added_tokens = {},
                         .normalizer = file["normalizer"],
                         .pre_tokenizer = file["pre_tokenizer"],
                         .post_processor = file["post_processor"],
                         .decoder = file["decoder"],
                         .truncation = file["truncation"],
                         .padding = file["padding"]};
  for (const Json& token : file["added_tokens"].items())
    recipe.added_tokens.push_back(read_added_token(token));
  if (file["version"].string("") == "2.0") convert_format_2(file, recipe);
  return recipe;
}

TokenizerRecipe TokenizerRecipe::from_folder(const ModelFolder& folder) {
  const bool has_file = folder.has("tokenizer.json");
  // Without a vocabulary either, this is the error that says how to get the file.
  if (!has_tokenizer("", [&](const std::string& file) { return folder.has(file); }))
    (void)folder.path("tokenizer.json");
  const Json config = folder.optional_json("tokenizer_config.json");
  const TokenizerClass kind(folder, config);
  const SpecialTokens special(folder, config, kind);
  TokenizerRecipe recipe = has_file ? from_file(folder.json("tokenizer.json"))
                                    : read_vocabulary_files(folder, kind, special, config);
  recipe.config = config;
  special.add_to(recipe);
  if (!has_file) add_class_template(kind, special, recipe);
  kind.apply(recipe);
  config["split_special_tokens"].allow_only({"false"});
  if (kind.may_read_step_keys()) check_agreement(recipe);
  recipe.chat_templates = ChatTemplates(folder, config, recipe.config_changes);
  return recipe;
}

std::string byte_level_json(bool add_prefix_space, bool use_regex) {
  return text(
      R"({{"type": "ByteLevel", "add_prefix_space": {}, "trim_offsets": false, "use_regex": {}}})",
      add_prefix_space, use_regex);
}

std::string sequence_json(std::string_view key, const std::vector<std::string>& steps) {
  if (steps.empty()) return "null";
  if (steps.size() == 1) return steps[0];
  return text(R"({{"type": "Sequence", "{}": [{}]}})", key, comma_separated(steps));
}

}  // namespace wick::models
