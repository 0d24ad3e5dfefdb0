// The settings in the files of a sentence-transformers model.
#pragma once

#include <wick/models/embedder.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wick::detail {

struct EmbedderSettings {
  static EmbedderSettings read(std::string_view name, const models::FileSystem* files,
                               const models::EmbedderOptions& options);

  /// The name or the folder of the BERT and its tokenizer.
  std::string transformer;
  /// The vectors of these poolings are concatenated.
  std::vector<models::Pooling> poolings;
  bool normalizes = false;
  /// The model's `max_position_embeddings` may lower this limit further.
  std::int64_t max_seq_length = INT32_MAX;
  models::LongTexts long_texts = models::LongTexts::Refuse;
  bool lowers_case = false;
  /// The default prompt, which is put before each text.
  std::string prompt;
};

}  // namespace wick::detail
