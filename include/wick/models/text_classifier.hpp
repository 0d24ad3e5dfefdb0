#pragma once

#include <wick/models/classification.hpp>
#include <wick/models/text_task.hpp>

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

struct TextClassifierOptions {
  LongTexts long_texts = LongTexts::Refuse;
};

/// Classifies whole texts, into the model's own classes or, with an NLI model, into any.
class WICK_API TextClassifier : public TextTask {
 public:
  /// Loads a model with a classification head, in eval mode. With labels in `head`, it loads any
  /// text model, and gives it a new head to train.
  [[nodiscard]] static TextClassifier from_pretrained(std::string_view name,
                                                      const PretrainedOptions& options = {},
                                                      const TextClassifierOptions& classifying = {},
                                                      const HeadOptions& head = {});

  /// The likeliest classes of each text, best first. Probabilities come from a softmax, or from a
  /// sigmoid if the model is multi-label or has one output.
  [[nodiscard]] std::vector<std::vector<Prediction>> classify(
      std::span<const std::string> texts, const ClassifyOptions& options = {}) const;
  [[nodiscard]] std::vector<std::vector<Prediction>> classify(
      std::initializer_list<std::string> texts, const ClassifyOptions& options = {}) const {
    return classify(std::span(texts), options);
  }
  /// For training: the logits, as [texts, labels] in float32 or wider.
  [[nodiscard]] Tensor forward(std::span<const std::string> texts) const;
  [[nodiscard]] Tensor forward(std::initializer_list<std::string> texts) const {
    return forward(std::span(texts));
  }

  [[nodiscard]] const std::vector<std::string>& labels() const;

 private:
  TextClassifier(TextTask task, LongTexts long_texts);

  LongTexts long_texts_;
};

}  // namespace wick::models
