// WordPiece, which splits a word by greedy longest-match-first.
#include <algorithm>
#include <string>

#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/subword_model.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

class WordPiece : public SubwordModel {
 public:
  explicit WordPiece(const Json& model)
      : SubwordModel(model, Vocabulary(model["vocab"])),
        prefix_(model["continuing_subword_prefix"].string()),
        most_characters_(read_size(model["max_input_chars_per_word"], INT64_MAX, INT64_MAX)) {
    const std::optional<TokenId> unknown = vocabulary().find(model["unk_token"].view());
    if (!unknown) model["unk_token"].refuse("which is not in the vocabulary");
    unknown_ = *unknown;
  }

  [[nodiscard]] std::string_view type() const override { return "WordPiece"; }
  [[nodiscard]] std::optional<TokenId> unknown_token() const override { return unknown_; }

  [[nodiscard]] WordEncoder word_encoder() const override {
    return [this, candidate = std::string()](std::string_view word, TokenIds& ids,
                                             WordSpans* spans) mutable {
      const std::size_t before = ids.size();
      if (count_characters(word) <= most_characters_ && encode_word(word, candidate, ids, spans))
        return;
      ids.resize(before);
      ids.push_back(unknown_);
      if (spans != nullptr) *spans = {{0, word.size()}};
    };
  }

 private:
  [[nodiscard]] std::string token_lists() const override {
    return R"("vocab": )" + vocabulary().to_json();
  }

  /// Appends the word's ids. Returns false if some part of the word has no token.
  bool encode_word(std::string_view word, std::string& candidate, TokenIds& ids,
                   WordSpans* spans) const {
    CancellationPoll poll;
    for (std::string_view prefix; !word.empty(); prefix = prefix_) {
      candidate.assign(prefix).append(word.substr(0, vocabulary().longest()));
      std::optional<TokenId> id;
      std::size_t size = candidate.size() - prefix.size();
      for (; size > 0; --size, poll()) {
        if (size < word.size() && is_continuation(word[size])) continue;
        id = vocabulary().find(std::string_view(candidate).substr(0, prefix.size() + size));
        if (id) break;
      }
      if (!id) return false;
      ids.push_back(*id);
      if (spans != nullptr) add_next_span(*spans, size);
      word.remove_prefix(size);
    }
    return true;
  }

  std::string prefix_;
  std::size_t most_characters_;
  TokenId unknown_;
};

}  // namespace

std::unique_ptr<SubwordModel> read_word_piece(const Json& model) {
  return std::make_unique<WordPiece>(model);
}

}  // namespace wick::models
