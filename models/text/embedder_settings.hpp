// What the files of sentence-transformers say about a model.
#pragma once

#include <wick/models/tokenizer.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick::detail {

enum class Pooling : std::uint8_t { Cls, Max, Mean, MeanSqrtLength, WeightedMean, LastToken };

struct EmbedderSettings {
  static EmbedderSettings read(std::string_view name);

  /// The name or the folder of the BERT and its tokenizer.
  std::string transformer;
  /// Their vectors are joined.
  std::vector<Pooling> poolings{Pooling::Mean};
  bool normalizes = false;
  /// The model's positions may be fewer.
  std::int64_t max_seq_length = INT32_MAX;
  std::optional<models::TextSide> truncation_side;
  bool lowers_case = false;
  /// It goes before each text.
  std::string prompt;
};

}  // namespace wick::detail
