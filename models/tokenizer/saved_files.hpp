#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "models/tokenizer/pipeline.hpp"
#include "models/tokenizer/recipe.hpp"

namespace wick::models {

/// What `save_pretrained` needs beyond the pipeline. The vocabulary and the merges, which are
/// nearly all of a tokenizer.json, are written from the pipeline's own tables.
class SavedFiles {
 public:
  explicit SavedFiles(const TokenizerRecipe& recipe);

  /// Writes tokenizer.json in format 1.0, tokenizer_config.json and any chat template.
  void write(const std::filesystem::path& folder, const TokenPipeline& pipeline) const;

 private:
  JsonMembers stages_;
  JsonMembers config_;
  std::optional<std::string> chat_template_;
};

}  // namespace wick::models
