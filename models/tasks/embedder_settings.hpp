// The settings in the files of a sentence-transformers model.
#pragma once

#include <wick/models/embedder.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/hub/model_folder.hpp"

namespace wick::detail {

struct EmbedderSettings {
  static EmbedderSettings read(std::string_view name, const models::FileSystem* files,
                               const models::EmbedderOptions& options);
  /// Writes modules.json and the other settings, and makes each module's folder. It returns those
  /// of the Dense modules.
  [[nodiscard]] std::vector<std::filesystem::path> write(const std::filesystem::path& folder,
                                                         std::int64_t width) const;

  /// The prefix that the options choose.
  [[nodiscard]] std::string prompt(const models::EmbedOptions& options) const;

  /// The name or the folder of the transformer and its tokenizer.
  std::string transformer;
  /// The path of the ONNX file that runs in the transformer's place, or empty.
  std::string onnx_file;
  /// The vectors of these poolings are concatenated. A network that pools by itself has none.
  std::vector<models::Pooling> poolings;
  /// Whether the prompt's tokens are pooled too.
  bool pools_prompt = true;
  std::vector<std::string> dense_folders;
  bool normalizes = false;
  /// The number of leading features that are kept, as of a Matryoshka model.
  std::optional<std::int64_t> truncate_dim;
  /// The model's `max_position_embeddings` may lower this limit further.
  std::int64_t max_seq_length = INT32_MAX;
  models::LongTexts long_texts = models::LongTexts::Refuse;
  bool lowers_case = false;
  std::map<std::string, std::string> prompts;
  std::string default_prompt;
  /// The text of config_sentence_transformers.json, or "null".
  std::string model_config;
};

/// Refuses to guess the pooling, which would give plausible vectors that are not the model's.
[[noreturn]] void refuse_without_pooling(const models::ModelFolder& folder);

}  // namespace wick::detail
