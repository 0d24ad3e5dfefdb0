// Constrained decoding. The pushdown automaton is turned into a DFA lazily, as walks of the token
// trie reach its states, and each state's mask is computed once.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "models/serving/schema/pushdown.hpp"
#include "models/serving/schema/token_trie.hpp"

namespace wick::models {

/// A compiled schema with the vocabulary that it masks. It is immutable.
struct TokenGrammar {
  schema::Grammar grammar;
  std::shared_ptr<const TokenTrie> tokens;
};

/// Follows generated tokens through a grammar. Each call takes all the tokens so far, and is
/// quickest if they extend those of the call before. It serves one thread at a time.
class GrammarCursor {
 public:
  explicit GrammarCursor(std::shared_ptr<const TokenGrammar> grammar);

  /// Sets to -inf the score of each token that may not come next. The end tokens may come only
  /// after a whole value.
  void mask(std::span<float> scores, std::span<const std::int64_t> generated,
            std::span<const std::int64_t> end_ids);
  /// Whether the tokens are a whole value that nothing can extend.
  [[nodiscard]] bool is_complete(std::span<const std::int64_t> generated);

 private:
  struct Mask {
    /// The plain tokens of up to this many characters are allowed, beside `ids`.
    std::int32_t plain_length = 0;
    std::vector<std::int32_t> ids;
  };
  struct State {
    const schema::Readings* readings = nullptr;
    /// Where its row of `transitions_` starts. Row 0 is for the states that have none yet.
    std::size_t row = 0;
  };
  static constexpr std::int32_t kDead = 0;
  static constexpr std::int32_t kUnknown = -1;

  std::int32_t next(std::int32_t state, unsigned char byte) {
    const std::int32_t known = transitions_[states_[state].row + byte];
    return known != kUnknown ? known : find_next(state, byte);
  }
  std::int32_t find_next(std::int32_t state, unsigned char byte);
  std::int32_t number_of(schema::Readings readings);
  /// Empties the caches, and makes these readings the current state.
  void restart(schema::Readings readings);
  void seek(std::span<const std::int64_t> generated);
  const Mask& current_mask();

  std::shared_ptr<const TokenGrammar> grammar_;
  std::map<schema::Readings, std::int32_t> numbers_;
  std::vector<State> states_;
  std::vector<std::int32_t> transitions_;
  std::map<std::int32_t, Mask> masks_;
  std::size_t cached_bytes_ = 0;
  /// The work on the token that is being read, or on the mask that is being computed.
  std::uint64_t steps_ = 0;
  std::vector<std::int64_t> read_;
  /// The state after `read_`, or `kDead` if the caches are not set up.
  std::int32_t current_ = kDead;
};

}  // namespace wick::models
