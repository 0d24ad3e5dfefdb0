#pragma once

#include <wick/models/text_task.hpp>

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

struct Entity {
  /// The model's label, without a "B-" or an "I-".
  std::string label;
  /// Byte offsets in the text. `end` is one past the last byte.
  std::int64_t start = 0;
  std::int64_t end = 0;
  /// The mean of its words' probabilities.
  float score = 0;
};

/// Finds spans such as names and places, with a token classification head.
class WICK_API Tagger : public TextTask {
 public:
  /// Loads a model in eval mode. With labels in `head`, it gets a new head, to train through
  /// `model()`.
  [[nodiscard]] static Tagger from_pretrained(std::string_view name,
                                              const PretrainedOptions& options = {},
                                              const HeadOptions& head = {});

  /// The entities of each text, in order. A word takes its first token's label, and words labelled
  /// "O" are left out. A long text is read in overlapping windows.
  [[nodiscard]] std::vector<std::vector<Entity>> tag(std::span<const std::string> texts) const;
  [[nodiscard]] std::vector<std::vector<Entity>> tag(
      std::initializer_list<std::string> texts) const {
    return tag(std::span(texts));
  }

 private:
  explicit Tagger(TextTask task);
};

}  // namespace wick::models
