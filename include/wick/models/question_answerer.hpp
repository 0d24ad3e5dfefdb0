#pragma once

#include <wick/models/text_task.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace wick::models {

struct AnswerOptions {
  /// The most tokens in an answer.
  std::int64_t max_answer_tokens = 15;
};

struct Answer {
  std::string text;
  /// Byte offsets in the passage. `end` is one past the last byte.
  std::int64_t start = 0;
  std::int64_t end = 0;
  /// The probability of its start times that of its end.
  float score = 0;
};

/// Extractive question answering: finds the span of a passage that answers a question.
class WICK_API QuestionAnswerer : public TextTask {
 public:
  /// Loads a model in eval mode. If `head` names `Head::QuestionAnswering`, a model without one
  /// gets a new one, to train through `model()`.
  [[nodiscard]] static QuestionAnswerer from_pretrained(std::string_view name,
                                                        const PretrainedOptions& options = {},
                                                        const HeadOptions& head = {});

  /// The likeliest span of whole words. A long passage is read in overlapping windows.
  [[nodiscard]] Answer answer(std::string_view question, std::string_view passage,
                              const AnswerOptions& options = {}) const;

 private:
  explicit QuestionAnswerer(TextTask task);
};

}  // namespace wick::models
