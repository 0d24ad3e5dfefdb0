// Autoregressive text generation.
#pragma once

#include <wick/generator.hpp>
#include <wick/models/causal_lm.hpp>
#include <wick/models/tokenizer.hpp>

#include <cstdint>
#include <filesystem>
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
  /// The most new tokens to generate. The default is 256.
  std::optional<std::int64_t> max_tokens = {};
  /// Divides the logits before sampling, and 0 means greedy decoding. The default is 0, or 1 if
  /// `top_k` or `top_p` is set.
  std::optional<double> temperature = {};
  /// Samples from only this many of the likeliest tokens, or from all if it is 0. The default is
  /// 50, as in transformers.
  std::optional<std::int64_t> top_k = {};
  /// Nucleus sampling: samples from the smallest set of the top-k tokens whose probabilities add up
  /// to this. The default is 1.
  std::optional<double> top_p = {};
  /// A value above 1 makes each token that has already occurred less likely. The default is 1.
  std::optional<double> repetition_penalty = {};
  /// The tokens that end generation, and are left out of the result. The default is the model's
  /// `eos_token_ids()`.
  std::optional<std::vector<std::int64_t>> eos_token_ids = {};
  std::optional<Generator> generator = {};
  /// More than 1 asks for beam search, which cannot be combined with sampling. The default is 1.
  std::optional<std::int64_t> num_beams = {};
  /// Beam search divides a text's log-probability by its length to this power. The default is 1.
  std::optional<double> length_penalty = {};
  /// The fewest new tokens before an end token may come. The default is 0.
  std::optional<std::int64_t> min_tokens = {};
  /// No run of this many tokens may occur twice. The default, 0, sets no limit.
  std::optional<std::int64_t> no_repeat_ngram_size = {};
};

enum class FinishReason : std::uint8_t { None = 0, EndOfText = 1, MaxTokens = 2, ContextFull = 3 };

/// Generates the ids that follow a prompt, which must not be empty and must fit the model's
/// context. No dropout is applied, even after `train()`.
[[nodiscard]] WICK_API std::vector<std::int64_t> generate(const CausalLM& model,
                                                          std::span<const std::int64_t> prompt,
                                                          const GenerateOptions& options = {});

/// Streams generated text, which is computed as it is read. It keeps its model alive, and serves
/// one thread at a time. Beam search runs to its end before the first piece.
class WICK_API TextStream {
 public:
  TextStream(TextStream&&) noexcept;
  TextStream& operator=(TextStream&&) noexcept;
  ~TextStream();

  /// Returns the next piece, or nothing at the end. A piece is one token's text, or that of as many
  /// tokens as complete a character. After an error, such as from `CancelWhen`, it can be called
  /// again.
  [[nodiscard]] std::optional<std::string> next();

  [[nodiscard]] FinishReason finish_reason() const;
  [[nodiscard]] std::vector<std::int64_t> prompt_ids() const;
  /// The ids that have been generated so far.
  [[nodiscard]] std::vector<std::int64_t> ids() const;

 private:
  friend class TextGenerator;
  struct State;

  explicit TextStream(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// A decoder or an encoder-decoder with its tokenizer and its settings. Copies share the model, and
/// any number of threads may generate at once.
class WICK_API TextGenerator {
 public:
  [[nodiscard]] static TextGenerator from_pretrained(std::string_view name,
                                                     const PretrainedOptions& options = {});
  /// Pairs any language model, such as one of your own, with a tokenizer.
  TextGenerator(std::shared_ptr<CausalLM> model, const Tokenizer& tokenizer);

  /// Streams the text that follows the prompt, or that an encoder-decoder writes for it. No chat
  /// template is applied. An empty prompt stands for the model's `bos_token_id`. A special token
  /// that the tokenizer puts at either end is not added if the prompt has it there already. Special
  /// tokens give no text.
  [[nodiscard]] TextStream stream(std::string_view prompt,
                                  const GenerateOptions& options = {}) const;
  /// Returns the whole text that `stream` would give.
  [[nodiscard]] std::string generate(std::string_view prompt,
                                     const GenerateOptions& options = {}) const;

  /// The decoder. It is an error for an encoder-decoder, which is no `CausalLM`.
  [[nodiscard]] CausalLM& model() { return *decoder(); }
  [[nodiscard]] const CausalLM& model() const { return *decoder(); }
  [[nodiscard]] bool is_encoder_decoder() const { return model_ == nullptr; }
  /// The network of either kind. It is an error for a language model of your own.
  [[nodiscard]] Transformer& transformer() { return *network(); }
  [[nodiscard]] const Transformer& transformer() const { return *network(); }
  [[nodiscard]] const Tokenizer& tokenizer() const { return tokenizer_; }

  /// As `Transformer::save_pretrained`, with the tokenizer.
  void save_pretrained(const std::filesystem::path& folder) const;

 private:
  /// Takes an encoder-decoder.
  TextGenerator(Transformer model, const Tokenizer& tokenizer);
  [[nodiscard]] const std::shared_ptr<CausalLM>& decoder() const;
  [[nodiscard]] const std::shared_ptr<Transformer>& network() const;

  std::shared_ptr<CausalLM> model_;
  std::shared_ptr<Transformer> transformer_;
  Tokenizer tokenizer_;
  std::shared_ptr<const detail::GenerationConfig> config_;
};

}  // namespace wick::models
