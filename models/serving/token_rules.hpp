// The rules that forbid or force tokens, which transformers calls logits processors.
#pragma once

#include <wick/models/text_generator.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace wick::models {

class GrammarCursor;
struct TokenGrammar;

/// When beam search stops: as soon as it has enough finished texts, once a better one is unlikely,
/// or only once a better one is impossible.
enum class BeamStopping : std::uint8_t { Early, Unlikely, Impossible };

/// The settings of generation that only a model's files or a task can give.
struct Constraints {
  /// The token that must follow a prompt of one token.
  std::optional<std::int64_t> forced_bos = {};
  /// The last token that `max_tokens` allows must be one of these, unless there are none.
  std::vector<std::int64_t> forced_eos = {};
  std::vector<std::int64_t> suppressed = {};
  std::vector<std::int64_t> suppressed_at_start = {};
  BeamStopping stopping = BeamStopping::Unlikely;
  /// A further rule, which comes last. It gets the scores and the tokens generated so far.
  std::function<void(std::span<float>, std::span<const std::int64_t>)> rule = {};
  /// The JSON schema that the generated text must match, from a `SchemaCache`.
  std::shared_ptr<const TokenGrammar> grammar = {};
};

/// The rules for one text, or for the beams of one search. It serves one thread at a time.
class TokenRules {
 public:
  /// The only end tokens are those in the options.
  TokenRules(const GenerateOptions& options, Constraints constraints, std::int64_t prompt_length);

  /// Returns `scores`, of [vocabulary], with -inf for each token that may not follow `ids`.
  [[nodiscard]] Tensor apply(const Tensor& scores, std::span<const std::int64_t> ids) const;

  /// Whether `ids` end in a whole JSON value of the grammar, which nothing can extend. The text
  /// then ends as if at an end token, even if it has reached a limit too.
  [[nodiscard]] bool is_complete(std::span<const std::int64_t> ids) const;

  [[nodiscard]] bool is_end(std::int64_t id) const;
  /// Why a text ends at an end token that would follow `ids`, which may have been forced.
  [[nodiscard]] FinishReason reason_at_end(std::span<const std::int64_t> ids) const;
  [[nodiscard]] std::int64_t end_count() const { return std::ssize(eos_ids_); }
  [[nodiscard]] std::int64_t max_tokens() const { return max_tokens_; }
  [[nodiscard]] BeamStopping stopping() const { return constraints_.stopping; }

 private:
  [[nodiscard]] std::vector<std::int64_t> banned_after(std::span<const std::int64_t> ids) const;
  [[nodiscard]] bool must_end_after(std::span<const std::int64_t> ids) const;

  Constraints constraints_;
  std::vector<std::int64_t> eos_ids_;
  std::int64_t prompt_length_;
  std::int64_t min_tokens_;
  std::int64_t max_tokens_;
  std::int64_t ngram_size_;
  /// This is null without a grammar.
  std::shared_ptr<GrammarCursor> cursor_;
};

}  // namespace wick::models
