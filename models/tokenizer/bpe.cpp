// Byte-pair encoding (BPE), with optional byte fallback. A word starts as one token for each
// character, and adjacent tokens are then merged in the order of their merges' ranks.
#include <array>
#include <atomic>
#include <span>
#include <string>
#include <utility>

#include "base/fail.hpp"
#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/merges.hpp"
#include "models/tokenizer/subword_model.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

using Ids = std::vector<std::int64_t>;

class Bpe : public SubwordModel {
 public:
  explicit Bpe(const Json& model)
      : SubwordModel(model),
        prefix_(model["continuing_subword_prefix"].string("")),
        suffix_(model["end_of_word_suffix"].string("")),
        fuse_unknown_(model["fuse_unk"].boolean(false)),
        ignore_merges_(model["ignore_merges"].boolean(false)),
        merges_(model["merges"], vocabulary(), prefix_.size()),
        merges_whole_(vocabulary().size()) {
    model["dropout"].allow_only({"0"});
    if (!model["unk_token"].is_null()) unknown_ = model["unk_token"].string();
    if (!model["byte_fallback"].boolean(false)) return;
    for (std::size_t byte = 0; byte < byte_tokens_.size(); ++byte)
      byte_tokens_[byte] = vocabulary().find(text("<0x{:02X}>", byte));
  }

  [[nodiscard]] WordEncoder word_encoder() const override {
    return [this, merger = Merger(merges_)](std::string_view word, Ids& ids) mutable {
      encode_word(word, merger, ids);
    };
  }

 private:
  void encode_word(std::string_view word, Merger& merger, Ids& ids) const {
    const std::optional<TokenId> whole = vocabulary().find(word);
    std::atomic<bool>* known =
        whole && std::cmp_less(*whole, merges_whole_.size()) ? &merges_whole_[*whole] : nullptr;
    if (whole && (ignore_merges_ || (known != nullptr && known->load(std::memory_order_relaxed)))) {
      ids.push_back(*whole);
      return;
    }
    const std::size_t first = ids.size();
    add_characters(word, ids);
    ids.resize(first + merger.merge(std::span(ids).subspan(first)));
    if (known != nullptr && ids.size() == first + 1 && ids.back() == *whole)
      known->store(true, std::memory_order_relaxed);
  }

  /// Appends a token for each character. One that is not in the vocabulary falls back to its bytes,
  /// or else to the unknown token. If the model has neither, it is dropped.
  void add_characters(std::string_view word, Ids& ids) const {
    std::string marked;
    // As in `tokenizers`, a pending unknown token comes after any byte tokens that follow it.
    bool pending_unknown = false;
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
      if (!id && add_byte_fallback(token, ids)) continue;
      if (pending_unknown && (id || !fuse_unknown_)) ids.push_back(unknown_id());
      pending_unknown = !id && unknown_;
      if (id) ids.push_back(*id);
    }
    if (pending_unknown) ids.push_back(unknown_id());
  }

  /// Appends a token such as "<0x0A>" for each byte. If one is missing, it adds none and returns
  /// false.
  bool add_byte_fallback(std::string_view bytes, Ids& ids) const {
    for (const unsigned char byte : bytes) {
      if (!byte_tokens_[byte]) return false;
    }
    for (const unsigned char byte : bytes) ids.push_back(*byte_tokens_[byte]);
    return true;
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
  std::array<std::optional<TokenId>, 256> byte_tokens_;
  Merges merges_;
  /// Records, by id, that a token's own text is known to merge into that one token, as most words
  /// do. This is the only cache: its size is fixed, and threads share it without a lock.
  mutable std::vector<std::atomic<bool>> merges_whole_;
};

}  // namespace

std::unique_ptr<SubwordModel> read_bpe(const Json& model) { return std::make_unique<Bpe>(model); }

}  // namespace wick::models
