// SentencePiece's Unigram language model. The Viterbi algorithm finds the segmentation of a word
// whose tokens have the highest sum of log probabilities.
#include <wick/json.hpp>

#include <algorithm>
#include <string>

#include "base/fail.hpp"
#include "models/tokenizer/byte_fallback.hpp"
#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/prefix_trie.hpp"
#include "models/tokenizer/subword_model.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

/// This limit bounds the search at each character of a word.
constexpr std::size_t kMostUnigramBytes = 4096;
/// An unknown character scores this much less than the rarest token, as in SentencePiece.
constexpr double kUnknownPenalty = 10;

class Unigram : public SubwordModel {
 public:
  explicit Unigram(const Json& model)
      : SubwordModel(model, Vocabulary::from_scored_list(model["vocab"], kMostUnigramBytes)),
        trie_(vocabulary()),
        byte_fallback_(model, vocabulary()) {
    const Json vocab = model["vocab"];
    if (vocab.size() == 0) vocab.refuse("but it must have a token");
    scores_.reserve(vocab.size());
    for (std::size_t id = 0; id < vocab.size(); ++id)
      scores_.push_back(vocab.at(id).at(1).number());
    unknown_score_ = std::ranges::min(scores_) - kUnknownPenalty;
    if (const Json id = model["unk_id"]; !id.is_null())
      unknown_ = static_cast<TokenId>(read_size(id, std::ssize(scores_) - 1));
  }

  [[nodiscard]] std::string_view type() const override { return "Unigram"; }
  [[nodiscard]] std::optional<TokenId> unknown_token() const override {
    return unknown_ >= 0 ? std::optional(unknown_) : std::nullopt;
  }

  [[nodiscard]] WordEncoder word_encoder() const override {
    return [this, lattice = Lattice()](std::string_view word, TokenIds& ids,
                                       WordSpans* spans) mutable {
      find_best_paths(word, lattice);
      add_best_path(word, lattice, ids, spans);
    };
  }

 private:
  /// The best path to a position in a word, by its last token. A size of 0 stands for none yet.
  struct Path {
    double score = 0;
    std::uint32_t size = 0;
    TokenId id = 0;
  };
  struct Lattice {
    /// One for each byte offset.
    std::vector<Path> best;
    /// Where each token of the best path ends, from the last to the first.
    std::vector<std::size_t> ends;
  };

  void find_best_paths(std::string_view word, Lattice& lattice) const {
    lattice.best.reserve(word.size() + 1);
    lattice.best.assign(1, {});
    CancellationPoll poll;
    for (std::size_t next = 0; next < word.size(); poll()) {
      const std::size_t begin = next;
      next_character(word, next);
      const double so_far = lattice.best[begin].score;
      const auto offer = [&](std::size_t size, TokenId id, double score) {
        // The list grows as the search goes, so that a huge word can be cancelled early.
        if (lattice.best.size() <= begin + size) lattice.best.resize(begin + size + 1);
        Path& path = lattice.best[begin + size];
        if (path.size == 0 || so_far + score > path.score)
          path = {so_far + score, static_cast<std::uint32_t>(size), id};
      };
      bool is_known = false;
      trie_.each_prefix(word.substr(begin), [&](std::size_t size, TokenId id) {
        offer(size, id, scores_[id]);
        is_known = is_known || begin + size == next;
      });
      if (!is_known) offer(next - begin, unknown_, unknown_score_);
    }
  }

  void add_best_path(std::string_view word, Lattice& lattice, TokenIds& ids,
                     WordSpans* spans) const {
    CancellationPoll poll;
    lattice.ends.clear();
    // A run of unknown tokens is fused into one.
    bool was_unknown = false;
    for (std::size_t end = word.size(); end > 0; end -= lattice.best[end].size, poll()) {
      const bool is_unknown = lattice.best[end].id == unknown_;
      if (!is_unknown || !was_unknown) lattice.ends.push_back(end);
      was_unknown = is_unknown;
    }
    for (std::size_t begin = 0; !lattice.ends.empty(); lattice.ends.pop_back(), poll()) {
      const std::size_t end = lattice.ends.back();
      const std::size_t before = ids.size();
      if (const TokenId id = lattice.best[end].id; id != unknown_) {
        ids.push_back(id);
      } else {
        add_unknown(word.substr(begin, end - begin), ids);
      }
      if (spans != nullptr) spans->insert(spans->end(), ids.size() - before, {begin, end});
      begin = end;
    }
  }

  void add_unknown(std::string_view run, TokenIds& ids) const {
    if (const std::optional<TokenId> id = vocabulary().find(run)) {
      ids.push_back(*id);
    } else if (!byte_fallback_.add(run, ids)) {
      if (unknown_ < 0)
        fail(ErrorKind::Format, "the text needs an unknown token, but the model has no unk_id");
      ids.push_back(unknown_);
    }
  }

  [[nodiscard]] std::string token_lists() const override {
    std::string list;
    vocabulary().each_token([&](std::string_view token, TokenId id) {
      list += text("{}[{}, {}]", list.empty() ? "" : ",\n", json_string(token), scores_[id]);
    });
    return R"("vocab": [)" + list + ']';
  }

  PrefixTrie trie_;
  ByteFallback byte_fallback_;
  std::vector<double> scores_;
  double unknown_score_;
  /// This is -1 if the model has no unknown token.
  TokenId unknown_ = -1;
};

}  // namespace

std::unique_ptr<SubwordModel> read_unigram(const Json& model) {
  return std::make_unique<Unigram>(model);
}

}  // namespace wick::models
