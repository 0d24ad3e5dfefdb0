// What the classifiers of texts and of pictures share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wick::models {

struct ClassifyOptions {
  /// The number of classes to return. A model with fewer returns them all.
  std::int64_t top_k = 5;
  /// Classes of your own, for zero-shot classification with an NLI model or CLIP.
  std::vector<std::string> candidate_labels = {};
  /// The sentence that a candidate label is put into, in place of "{}". The default is "This
  /// example is {}." for a text, and "This is a photo of {}." for a picture.
  std::optional<std::string> hypothesis_template = {};
  /// Scores each of an NLI model's candidate labels by itself, so that several may hold.
  bool multi_label = false;
};

struct Prediction {
  /// The class's place among the model's labels, or among the candidate labels.
  std::int64_t index = 0;
  std::string label;
  float probability = 0;
};

}  // namespace wick::models
