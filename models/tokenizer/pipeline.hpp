#pragma once

#include <wick/models/tokenizer.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "models/tokenizer/added_tokens.hpp"
#include "models/tokenizer/decoder.hpp"
#include "models/tokenizer/lengths.hpp"
#include "models/tokenizer/offsets.hpp"
#include "models/tokenizer/recipe.hpp"

namespace wick::models {

/// The pipeline of Hugging Face's `tokenizers`: added tokens, normalizer, pre-tokenizer, subword
/// model, truncation, post-processor and padding. Its texts must be valid UTF-8.
struct TokenPipeline {
  /// Takes the model out of `recipe`.
  explicit TokenPipeline(TokenizerRecipe& recipe);

  [[nodiscard]] std::optional<TokenId> find(std::string_view token) const;
  [[nodiscard]] TokenIds tokenize(std::string_view text) const;
  /// Encodes as plain text each match of an added token that the filter does not allow.
  [[nodiscard]] TokenIds tokenize(std::string_view text,
                                  const TokenFinder::TokenFilter& allows) const;
  /// The tokens of `tokenize`, with their places in the text.
  [[nodiscard]] std::vector<LocatedToken> locate(std::string_view text) const;
  /// Encodes `count` rows, whose tokens come from `tokenize_row`, and truncates and pads them.
  std::vector<Encoding> encode(std::size_t count, const EncodeOptions& options,
                               const std::function<Sequences(std::size_t)>& tokenize_row) const;
  /// Encodes one text or pair, with offsets if the options ask for them.
  [[nodiscard]] Encoding encode(std::string_view first, std::optional<std::string_view> second,
                                const EncodeOptions& options) const;
  /// Looks up the tokens to decode. It skips unknown ids, and special tokens if the options say so.
  [[nodiscard]] Decoder::Tokens tokens_of(std::span<const std::int64_t> ids,
                                          const DecodeOptions& options) const;

  std::unique_ptr<SubwordModel> model;
  Normalizer normalizer;
  AddedTokens added;
  PreTokenizer pre_tokenizer;
  PostProcessor post_processor;
  LengthDefaults lengths;
  Decoder decoder;

 private:
  /// Passes on the added tokens of a text, and the words between them, in order.
  void each_word(std::string_view text, bool with_origins, const TokenFinder::TokenSink& on_token,
                 const PieceSink& on_word, const TokenFinder::TokenFilter& allows = {}) const;

  /// Whether the ids themselves depend on origins.
  bool needs_origins_;
};

}  // namespace wick::models
