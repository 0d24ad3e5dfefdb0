// Tokenizes a task's texts into rows that fit the model's context.
#pragma once

#include <wick/models/text_task.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/serving/batches.hpp"

namespace wick::models {

enum class PairSide : std::uint8_t { First, Second };

/// The task must outlive it. Errors call a text by `name`, such as "the text at index 3".
class RowMaker {
 public:
  explicit RowMaker(const TextTask& task, LongTexts long_texts = LongTexts::Refuse)
      : tokenizer_(task.tokenizer()), max_length_(task.max_seq_length()), long_texts_(long_texts) {}

  /// `text` starts with `prompt`, which each window repeats.
  [[nodiscard]] TextRows of(std::string_view text, const std::string& name,
                            std::string_view prompt = {}) const;
  /// Only the text on `long_side` is ever cut or split.
  [[nodiscard]] TextRows of_pair(std::string_view first, std::string_view second,
                                 PairSide long_side, const std::string& name) const;

  /// The ids of a text, without special tokens.
  [[nodiscard]] std::vector<std::int64_t> bare_ids(std::string_view text) const;
  /// Adds the special tokens.
  [[nodiscard]] TokenRow framed(std::span<const std::int64_t> ids) const;
  [[nodiscard]] TokenRow framed(std::span<const std::int64_t> first,
                                std::span<const std::int64_t> second) const;
  /// The place in a framed row at which a lone text starts, or the second text after `first`.
  [[nodiscard]] std::int64_t start_of_text() const;
  [[nodiscard]] std::int64_t start_of_second(std::span<const std::int64_t> first) const;
  /// The number of tokens that fit beside the special ones and `taken` others. None is an error.
  [[nodiscard]] std::int64_t room(bool is_pair, std::int64_t taken,
                                  std::string_view taken_by) const;

 private:
  [[noreturn]] void refuse_length(const std::string& name, std::int64_t length) const;

  const Tokenizer& tokenizer_;
  std::int64_t max_length_;
  LongTexts long_texts_;
};

void check_utf8(std::string_view given, std::string_view name);

/// Names one of the caller's texts, such as "the passage at index 2".
std::string text_at(std::string_view kind, std::size_t index);

}  // namespace wick::models
