// Continuing a text, token by token.
#pragma once

#include <wick/generator.hpp>
#include <wick/models/causal_lm.hpp>
#include <wick/models/tokenizer.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::detail {
struct GenerationConfig;
}

namespace wick::models {

/// A `TextGenerator` takes what is not set here from the model's generation_config.json. The
/// defaults below hold where that is silent too.
struct GenerateOptions {
  /// The most new tokens: 256.
  std::optional<std::int64_t> max_tokens = {};
  /// 0 takes the likeliest token. That is the default, but it is 1 if `top_k` or `top_p` is set.
  std::optional<double> temperature = {};
  /// Draws from only this many of the likeliest tokens: 50, as in transformers. 0 is all.
  std::optional<std::int64_t> top_k = {};
  /// Draws from only the fewest of those whose probabilities add up to this: 1.
  std::optional<double> top_p = {};
  /// Above 1, it makes each token that has occurred less likely: 1.
  std::optional<double> repetition_penalty = {};
  /// The tokens that end the text, and are no part of it: the model's `eos_token_ids()`.
  std::optional<std::vector<std::int64_t>> eos_token_ids = {};
  std::optional<Generator> generator = {};
};

enum class FinishReason : std::uint8_t { None = 0, EndOfText = 1, MaxTokens = 2, ContextFull = 3 };

/// The ids that follow a prompt's, which must have at least one and fit the model's context. No
/// dropout is applied, even after `train()`.
[[nodiscard]] WICK_API std::vector<std::int64_t> generate(const CausalLM& model,
                                                          std::span<const std::int64_t> prompt,
                                                          const GenerateOptions& options = {});

/// A text that is computed as it is read. It keeps its model alive, and serves one thread at a
/// time.
class WICK_API TextStream {
 public:
  TextStream(TextStream&&) noexcept;
  TextStream& operator=(TextStream&&) noexcept;
  ~TextStream();

  /// The next piece, or nothing at the end. A piece is one token's text, or that of as many as it
  /// takes to complete a character. After an error, such as from `CancelWhen`, it can go on.
  [[nodiscard]] std::optional<std::string> next();

  [[nodiscard]] FinishReason finish_reason() const;
  [[nodiscard]] std::vector<std::int64_t> prompt_ids() const;
  /// The new ones so far.
  [[nodiscard]] std::vector<std::int64_t> ids() const;

 private:
  friend class TextGenerator;
  struct State;

  explicit TextStream(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// A language model with its tokenizer and its settings. Copies share the model, and any number of
/// threads may generate at once.
class WICK_API TextGenerator {
 public:
  [[nodiscard]] static TextGenerator from_pretrained(std::string_view name,
                                                     const PretrainedOptions& options = {});

  /// What follows the prompt, which no chat template is applied to. An empty one stands for the
  /// model's `bos_token_id`. A special token that the tokenizer puts at either end is not
  /// added if the prompt has it there already. Special tokens give no text.
  [[nodiscard]] TextStream stream(std::string_view prompt,
                                  const GenerateOptions& options = {}) const;
  /// All of it at once.
  [[nodiscard]] std::string generate(std::string_view prompt,
                                     const GenerateOptions& options = {}) const;

  [[nodiscard]] CausalLM& model() { return *model_; }
  [[nodiscard]] const CausalLM& model() const { return *model_; }
  [[nodiscard]] const Tokenizer& tokenizer() const { return tokenizer_; }

 private:
  TextGenerator(std::shared_ptr<CausalLM> model, const Tokenizer& tokenizer,
                detail::GenerationConfig config);

  std::shared_ptr<CausalLM> model_;
  Tokenizer tokenizer_;
  std::shared_ptr<const detail::GenerationConfig> config_;
};

}  // namespace wick::models
