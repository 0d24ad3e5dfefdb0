#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/tokenizer/vocabulary.hpp"

namespace wick::models {

using TokenIds = std::vector<std::int64_t>;

/// The bytes of its word that a token stands for.
struct WordSpan {
  std::size_t begin;
  std::size_t end;
};
using WordSpans = std::vector<WordSpan>;

/// Adds the span of a token of `size` bytes that follows the others.
inline void add_next_span(WordSpans& spans, std::size_t size) {
  const std::size_t begin = spans.empty() ? 0 : spans.back().end;
  spans.push_back({begin, begin + size});
}

/// A model, such as BPE or WordPiece, that splits words into the tokens of its vocabulary.
class SubwordModel {
 public:
  /// Appends the ids of a word that is not empty. `spans` is null, or an empty list to fill.
  using WordEncoder = std::function<void(std::string_view word, TokenIds& ids, WordSpans* spans)>;

  SubwordModel(const Json& model, Vocabulary vocabulary);
  SubwordModel(const SubwordModel&) = delete;
  SubwordModel& operator=(const SubwordModel&) = delete;
  virtual ~SubwordModel() = default;

  [[nodiscard]] const Vocabulary& vocabulary() const { return vocabulary_; }
  /// An encoder reuses its working memory from word to word, so only one thread may use it.
  [[nodiscard]] virtual WordEncoder word_encoder() const = 0;
  [[nodiscard]] virtual std::string_view type() const = 0;
  /// The id that stands for text that is not in the vocabulary, if there is one.
  [[nodiscard]] virtual std::optional<TokenId> unknown_token() const = 0;
  /// The "model" of a tokenizer.json.
  [[nodiscard]] std::string to_json() const;

 private:
  /// The JSON members for the vocabulary and any merges.
  [[nodiscard]] virtual std::string token_lists() const = 0;

  Vocabulary vocabulary_;
  /// The other members, as they were read. Each ends with a comma.
  std::string settings_;
};

std::unique_ptr<SubwordModel> read_subword_model(const Json& model);
std::unique_ptr<SubwordModel> read_word_piece(const Json& model);
std::unique_ptr<SubwordModel> read_bpe(const Json& model);
std::unique_ptr<SubwordModel> read_unigram(const Json& model);

}  // namespace wick::models
