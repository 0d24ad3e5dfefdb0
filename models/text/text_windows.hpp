// Tokenizes an embedder's text into windows that fit the model's context.
#pragma once

#include <wick/models/tokenizer.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/text/embedder_settings.hpp"

namespace wick::models {

struct Window {
  /// The token ids, including the default prompt and the special tokens.
  std::vector<std::int64_t> ids;
  /// The window's weight in its text's average: how many of its tokens no other window has.
  std::int64_t own_tokens = 1;
};

/// The tokenizer and the settings must outlive it.
class TextWindows {
 public:
  TextWindows(const Tokenizer& tokenizer, const detail::EmbedderSettings& settings,
              std::int64_t max_length)
      : tokenizer_(tokenizer), settings_(settings), max_length_(max_length) {}

  [[nodiscard]] std::int64_t count_tokens(std::string_view text) const;
  /// Returns one window, or several for a long text that is to be averaged. Errors name the text by
  /// `index`.
  [[nodiscard]] std::vector<Window> of(std::string_view text, std::int64_t index) const;

 private:
  /// Puts the default prompt before the text, and lowercases both if the model asks for that.
  [[nodiscard]] std::string prepared(std::string_view text) const;
  /// Splits ids that are too many for one window. They must not have the special tokens yet.
  [[nodiscard]] std::vector<Window> split(const std::vector<std::int64_t>& ids) const;

  const Tokenizer& tokenizer_;
  const detail::EmbedderSettings& settings_;
  std::int64_t max_length_;
};

}  // namespace wick::models
