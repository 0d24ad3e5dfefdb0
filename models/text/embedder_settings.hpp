// What the files of sentence-transformers say about a model.
#pragma once

#include <wick/models/embedder.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wick::detail {

struct EmbedderSettings {
  static EmbedderSettings read(std::string_view name, const models::EmbedderOptions& options);

  /// The name or the folder of the BERT and its tokenizer.
  std::string transformer;
  /// Their vectors are joined.
  std::vector<models::Pooling> poolings;
  bool normalizes = false;
  /// The model's positions may be fewer.
  std::int64_t max_seq_length = INT32_MAX;
  models::LongTexts long_texts = models::LongTexts::Refuse;
  bool lowers_case = false;
  /// It goes before each text.
  std::string prompt;
};

}  // namespace wick::detail
