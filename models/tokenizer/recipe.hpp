#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/hub/json.hpp"
#include "models/tokenizer/added_tokens.hpp"
#include "models/tokenizer/chat_templates.hpp"
#include "models/tokenizer/subword_model.hpp"

namespace wick::models {

class ModelFolder;

/// What a tokenizer is made from, whichever files it came in. The stages are in the terms of
/// tokenizer.json's format 1.0.
struct TokenizerRecipe {
  /// Has only this "model" of a tokenizer.json, and no other stage.
  static TokenizerRecipe of_model(const Json& model);
  /// Reads a tokenizer.json of either format.
  static TokenizerRecipe from_file(const Json& file);
  /// Reads a model's files as transformers' AutoTokenizer does.
  static TokenizerRecipe from_folder(const ModelFolder& folder);

  std::unique_ptr<SubwordModel> model;
  std::vector<AddedToken> added_tokens;
  Json normalizer;
  Json pre_tokenizer;
  Json post_processor;
  Json decoder;
  Json truncation;
  Json padding;
  /// The tokenizer_config.json, or null.
  Json config = Json::parse("null", "");
  /// What a saved tokenizer_config.json must say, beyond `config` or in its place.
  JsonMembers config_changes = {};
  std::optional<std::string> pad_token = {};
  ChatTemplates chat_templates = {};
};

/// Parses a stage that Wick has written in the place of a file's own.
inline Json made_stage(std::string_view json) { return Json::parse(json, "the tokenizer"); }
/// The JSON of a ByteLevel step.
std::string byte_level_json(bool add_prefix_space, bool use_regex = true);
/// The JSON of a stage that has these steps. `key` is what its Sequence calls their list.
std::string sequence_json(std::string_view key, const std::vector<std::string>& steps);

}  // namespace wick::models
