// From an embedder's text to the runs of tokens that its model reads.
#pragma once

#include <wick/models/tokenizer.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/text/embedder_settings.hpp"

namespace wick::models {

struct Window {
  /// With the default prompt and the special tokens.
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
  /// One window, unless the text is long and is to be averaged. Errors name the text by `index`.
  [[nodiscard]] std::vector<Window> of(std::string_view text, std::int64_t index) const;

 private:
  /// After the default prompt, and in lower case if the model wants that.
  [[nodiscard]] std::string prepared(std::string_view text) const;
  /// `ids` lack the special tokens, and are too many for one window.
  [[nodiscard]] std::vector<Window> split(const std::vector<std::int64_t>& ids) const;

  const Tokenizer& tokenizer_;
  const detail::EmbedderSettings& settings_;
  std::int64_t max_length_;
};

}  // namespace wick::models
