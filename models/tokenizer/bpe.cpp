// Byte-pair encoding (BPE), with optional byte fallback. A word starts as one token for each
// character, and adjacent tokens are then merged in the order of their merges' ranks.
#include <wick/json.hpp>

#include <atomic>
#include <span>
#include <string>
#include <utility>

#include "base/fail.hpp"
#include "models/tokenizer/byte_fallback.hpp"
#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/merges.hpp"
#include "models/tokenizer/subword_model.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

class Bpe : public SubwordModel {
 public:
  explicit Bpe(const Json& model)
      : SubwordModel(model, Vocabulary(model["vocab"])),
        prefix_(model["continuing_subword_prefix"].string("")),
        suffix_(model["end_of_word_suffix"].string("")),
        fuse_unknown_(model["fuse_unk"].boolean(false)),
        ignore_merges_(model["ignore_merges"].boolean(false)),
        byte_fallback_(model, vocabulary()),
        merges_(model["merges"], vocabulary(), prefix_.size()),
        merges_whole_(vocabulary().size()) {
    model["dropout"].allow_only({"0"});
    if (!model["unk_token"].is_null()) unknown_ = model["unk_token"].string();
  }

  [[nodiscard]] std::string_view type() const override { return "BPE"; }
  [[nodiscard]] std::optional<TokenId> unknown_token() const override {
    return unknown_ ? vocabulary().find(*unknown_) : std::nullopt;
  }

  [[nodiscard]] WordEncoder word_encoder() const override {
    return [this, merger = Merger(merges_)](std::string_view word, TokenIds& ids,
                                            WordSpans* spans) mutable {
      encode_word(word, merger, ids, spans);
    };
  }

 private:
  [[nodiscard]] std::string token_lists() const override {
    const auto spelled = [&](TokenId id) {
      return json_string(vocabulary().token(id).value_or(""));
    };
    std::string pairs;
    for (const Merge& merge : merges_.by_rank())
      pairs +=
          text("{}[{}, {}]", pairs.empty() ? "" : ",\n", spelled(merge.left), spelled(merge.right));
    return text(R"("vocab": {}, "merges": [{}])", vocabulary().to_json(), pairs);
  }

  void encode_word(std::string_view word, Merger& merger, TokenIds& ids, WordSpans* spans) const {
    const std::optional<TokenId> whole = vocabulary().find(word);
    std::atomic<bool>* known =
        whole && std::cmp_less(*whole, merges_whole_.size()) ? &merges_whole_[*whole] : nullptr;
    if (whole && (ignore_merges_ || (known != nullptr && known->load(std::memory_order_relaxed)))) {
      ids.push_back(*whole);
      if (spans != nullptr) add_next_span(*spans, word.size());
      return;
    }
    const std::size_t first = ids.size();
    add_characters(word, ids, spans);
    ids.resize(first + merger.merge(std::span(ids).subspan(first)));
    if (spans != nullptr) merger.merge_spans(*spans);
    if (known != nullptr && ids.size() == first + 1 && ids.back() == *whole)
      known->store(true, std::memory_order_relaxed);
  }

  /// Appends a token for each character. One that is not in the vocabulary falls back to its bytes,
  /// or else to the unknown token. If the model has neither, it is dropped.
  void add_characters(std::string_view word, TokenIds& ids, WordSpans* spans) const {
    const auto add = [&](TokenId id, std::size_t size) {
      ids.push_back(id);
      if (spans != nullptr) add_next_span(*spans, size);
    };
    std::string marked;
    // As in `tokenizers`, a pending unknown token comes after any byte tokens that follow it.
    std::size_t unknown_bytes = 0;
    CancellationPoll poll;
    for (std::size_t at = 0; at < word.size(); poll()) {
      const std::size_t begin = at;
      next_character(word, at);
      std::string_view token = word.substr(begin, at - begin);
      if (!prefix_.empty() || !suffix_.empty()) {
        marked.assign(begin > 0 ? prefix_ : "").append(token);
        token = at == word.size() ? marked.append(suffix_) : marked;
      }
      const std::optional<TokenId> id = vocabulary().find(token);
      if (!id && byte_fallback_.add(token, ids)) {
        for (std::size_t i = 0; spans != nullptr && i < token.size(); ++i) add_next_span(*spans, 1);
        continue;
      }
      if (unknown_bytes > 0 && (id || !fuse_unknown_))
        add(unknown_id(), std::exchange(unknown_bytes, 0));
      if (id) {
        add(*id, at - begin);
      } else if (unknown_) {
        unknown_bytes += at - begin;
      }
    }
    if (unknown_bytes > 0) add(unknown_id(), unknown_bytes);
  }

  /// The unknown token is checked only when it is needed, because a file whose vocabulary covers
  /// every byte may name one that does not exist.
  [[nodiscard]] TokenId unknown_id() const {
    const std::optional<TokenId> id = vocabulary().find(*unknown_);
    if (!id) {
      fail(ErrorKind::Format,
           R"(the text needs the unk_token "{}", which is not in the vocabulary)", *unknown_);
    }
    return *id;
  }

  std::string prefix_;
  std::string suffix_;
  std::optional<std::string> unknown_;
  bool fuse_unknown_;
  bool ignore_merges_;
  ByteFallback byte_fallback_;
  Merges merges_;
  /// Records, by id, that a token's own text is known to merge into that one token, as most words
  /// do. This is the only cache: its size is fixed, and threads share it without a lock.
  mutable std::vector<std::atomic<bool>> merges_whole_;
};

}  // namespace

std::unique_ptr<SubwordModel> read_bpe(const Json& model) { return std::make_unique<Bpe>(model); }

}  // namespace wick::models
