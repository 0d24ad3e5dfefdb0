#pragma once

#include <filesystem>

#include "models/tokenizer/pipeline.hpp"
#include "models/tokenizer/recipe.hpp"

namespace wick::models {

/// What `save_pretrained` needs beyond the pipeline. The vocabulary and the merges, which are
/// nearly all of a tokenizer.json, are written from the pipeline's own tables.
class SavedFiles {
 public:
  explicit SavedFiles(const TokenizerRecipe& recipe);

  /// Writes tokenizer.json in format 1.0, tokenizer_config.json and any chat templates.
  void write(const std::filesystem::path& folder, const TokenPipeline& pipeline,
             const ChatTemplates& chat_templates) const;

 private:
  JsonMembers stages_;
  JsonMembers config_;
};

}  // namespace wick::models
