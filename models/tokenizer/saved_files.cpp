#include "models/tokenizer/saved_files.hpp"

#include <wick/file.hpp>
#include <wick/json.hpp>

#include <algorithm>

#include "base/text.hpp"

namespace wick::models {
namespace {

JsonMembers added_token_members(const AddedToken& token) {
  const auto flag = [](bool value) { return value ? "true" : "false"; };
  return {{"content", json_string(token.content)}, {"special", flag(token.special)},
          {"normalized", flag(token.normalized)},  {"lstrip", flag(token.lstrip)},
          {"rstrip", flag(token.rstrip)},          {"single_word", flag(token.single_word)}};
}

}  // namespace

SavedFiles::SavedFiles(const TokenizerRecipe& recipe)
    : stages_{{"version", R"("1.0")"},
              {"normalizer", recipe.normalizer.dump()},
              {"pre_tokenizer", recipe.pre_tokenizer.dump()},
              {"post_processor", recipe.post_processor.dump()},
              {"decoder", recipe.decoder.dump()},
              {"truncation", recipe.truncation.dump()},
              {"padding", recipe.padding.dump()}},
      config_(recipe.config_changes) {
  recipe.config.each_member([&](const std::string& key, const Json& value) {
    // These name files that are not saved, or are written anew.
    if (key != "added_tokens_decoder" && key != "auto_map" && !key.ends_with("_file") &&
        key != "name_or_path")
      config_.emplace(key, value.dump());
  });
}

void SavedFiles::write(const std::filesystem::path& folder, const TokenPipeline& pipeline,
                       const ChatTemplates& chat_templates) const {
  std::vector<AddedToken> tokens = pipeline.added.all();
  std::ranges::stable_sort(tokens, {}, &AddedToken::id);
  std::vector<std::string> listed;
  JsonMembers by_id;
  for (const AddedToken& token : tokens) {
    JsonMembers members = added_token_members(token);
    const std::string id = text("{}", token.id);
    by_id[id] = object_json(members);
    members["id"] = id;
    listed.push_back(object_json(members));
  }
  JsonMembers file = stages_;
  file["added_tokens"] = '[' + comma_separated(listed) + ']';
  file["model"] = pipeline.model->to_json();

  JsonMembers config = config_;
  // With this key, transformers ignores the older files that the folder may still have.
  config["added_tokens_decoder"] = object_json(by_id);
  const std::string generic = json_string("PreTrainedTokenizerFast");
  config.emplace("tokenizer_class", generic);
  // Only BERT's class passes the segment ids to its model unasked.
  if (config["tokenizer_class"] == generic && pipeline.model->type() == "WordPiece")
    config.emplace("model_input_names", R"(["input_ids", "token_type_ids", "attention_mask"])");
  if (const std::optional<TokenId> id = pipeline.lengths.pad_id) {
    if (const AddedToken* pad = pipeline.added.find(*id))
      config.emplace("pad_token", json_string(pad->content));
  }

  write_file(folder / "tokenizer.json", object_json(file, ",\n") + '\n');
  chat_templates.save(folder, config);
  write_file(folder / "tokenizer_config.json", object_json(config, ",\n") + '\n');
}

}  // namespace wick::models
