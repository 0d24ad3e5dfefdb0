// Autoregressive text generation.
#pragma once

#include <wick/dtype.hpp>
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
class Scheduler;
}  // namespace wick::detail

namespace wick::models {

class SchemaCache;

/// A `TextGenerator` takes what is not set here from the model's generation_config.json. The
/// defaults below hold where that is silent too.
struct GenerateOptions {
  /// The most new tokens to generate. The default is 256.
  std::optional<std::int64_t> max_tokens = {};
  /// Divides the logits before sampling, and 0 means greedy decoding. The default is 0, or 1 if
  /// `top_k`, `top_p` or `min_p` is set.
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
  /// By default, each request of a `TextGenerator` that samples gets a generator of its own, which
  /// is seeded from the default generator when the request is made.
  std::optional<Generator> generator = {};
  /// More than 1 asks for beam search, which cannot be combined with sampling. The default is 1.
  std::optional<std::int64_t> num_beams = {};
  /// Beam search divides a text's log-probability by its length to this power. The default is 1.
  std::optional<double> length_penalty = {};
  /// The fewest new tokens before an end token may come. The default is 0.
  std::optional<std::int64_t> min_tokens = {};
  /// No run of this many tokens may occur twice. The default, 0, sets no limit.
  std::optional<std::int64_t> no_repeat_ngram_size = {};
  /// Samples only from the tokens that are at least this fraction as likely as the likeliest. The
  /// default is 0.
  std::optional<double> min_p = {};
  /// Is subtracted from the logit of each token that has been generated. The default is 0.
  std::optional<double> presence_penalty = {};
  /// Is subtracted from a token's logit for each time that it has been generated. The default is 0.
  std::optional<double> frequency_penalty = {};
  /// Generation ends where the new text first has one of these strings, which is left out. It needs
  /// a tokenizer, and so a `TextGenerator`.
  std::optional<std::vector<std::string>> stop = {};
  /// Makes a `TextStream` keep each token's log-probability, and those of this many of the
  /// likeliest tokens in its place, which may be 0.
  std::optional<std::int64_t> logprobs = {};
  /// A JSON Schema, as JSON text, that the output is held to. The output is whole only if the
  /// finish reason is `EndOfText`. It needs a `TextGenerator`.
  std::optional<std::string> json_schema = {};
  /// Whether special tokens give no text. The default is true.
  std::optional<bool> skip_special_tokens = {};
};

enum class FinishReason : std::uint8_t {
  None = 0,
  EndOfText = 1,
  MaxTokens = 2,
  ContextFull = 3,
  /// The text reached one of the `stop` strings.
  Stop = 4
};

/// A token, and the model's own log-probability of it, before any penalty, rule or temperature.
struct TokenLogprob {
  std::int64_t id = 0;
  /// The token's text, which may be only part of a UTF-8 character.
  std::string bytes = {};
  double logprob = 0;
};

struct GeneratedToken {
  TokenLogprob token = {};
  /// The likeliest tokens in its place, the likeliest first.
  std::vector<TokenLogprob> alternatives = {};
};

struct TokenCounts {
  std::int64_t prompt = 0;
  /// How many of the prompt's tokens were found in the KV cache. It is known from the first piece.
  std::int64_t cached = 0;
  /// The tokens that have been read so far, without an end token.
  std::int64_t generated = 0;
};

/// How a `TextGenerator` serves its callers.
struct ServingOptions {
  /// The limit on the KV cache's memory, past which requests wait. The cache grows only as it is
  /// used. The default is a quarter of the machine's memory.
  std::optional<std::int64_t> cache_bytes = {};
  /// Float32, float16 or bfloat16. The default is float16 for a model whose weights are quantized
  /// in blocks, and otherwise float32.
  std::optional<DType> cache_dtype = {};
  /// The most tokens in one forward pass. A longer prompt goes in chunks. The default is 512.
  std::optional<std::int64_t> step_tokens = {};
};

struct ServingStatistics {
  /// The requests that are being served now, and those that wait for the KV cache's memory.
  std::int64_t running = 0;
  std::int64_t waiting = 0;
  /// The memory of the KV cache's pages, including those that are kept for later requests.
  std::int64_t cache_bytes = 0;
  /// The forward passes so far, and the tokens that they computed.
  std::int64_t steps = 0;
  std::int64_t computed_tokens = 0;
  /// The tokens that were found in the KV cache instead.
  std::int64_t cached_tokens = 0;
  /// How often a request has had to give its pages to another.
  std::int64_t preemptions = 0;
};

/// Generates the ids that follow a prompt, which must not be empty and must fit the model's
/// context. No dropout is applied, even after `train()`.
[[nodiscard]] WICK_API std::vector<std::int64_t> generate(const CausalLM& model,
                                                          std::span<const std::int64_t> prompt,
                                                          const GenerateOptions& options = {});

/// Streams generated text, which is computed as it is read, or a few tokens ahead in a batch with
/// other streams. It keeps its model alive, and serves one thread at a time. Destroying it cancels
/// the request. Beam search runs to its end before the first piece.
class WICK_API TextStream {
 public:
  TextStream(TextStream&&) noexcept;
  TextStream& operator=(TextStream&&) noexcept;
  ~TextStream();

  /// Returns the next piece, or nothing at the end. A piece is one token's text, or that of as many
  /// tokens as complete a character or rule out a stop string. After an error, such as from
  /// `CancelWhen`, it can be called again.
  [[nodiscard]] std::optional<std::string> next();

  [[nodiscard]] FinishReason finish_reason() const;
  [[nodiscard]] std::vector<std::int64_t> prompt_ids() const;
  /// The ids that have been generated so far.
  [[nodiscard]] std::vector<std::int64_t> ids() const;
  [[nodiscard]] TokenCounts counts() const;
  /// The log-probabilities of `ids()`, from index `first` on. There are none without the option
  /// `logprobs`.
  [[nodiscard]] std::vector<GeneratedToken> logprobs(std::int64_t first = 0) const;

 private:
  friend class TextGenerator;
  struct State;

  explicit TextStream(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// A decoder or an encoder-decoder with its tokenizer and its settings. Copies share the model and
/// its KV cache, and any number of threads may generate at once. With a decoder of Wick's families,
/// their requests are batched, and the start of a prompt that has been seen is not computed again.
class WICK_API TextGenerator {
 public:
  [[nodiscard]] static TextGenerator from_pretrained(std::string_view name,
                                                     const PretrainedOptions& options = {});
  /// Pairs any language model, such as one of your own, with a tokenizer.
  TextGenerator(std::shared_ptr<CausalLM> model, const Tokenizer& tokenizer);

  /// Streams the text that follows the prompt, or that an encoder-decoder writes for it. No chat
  /// template is applied. An empty prompt stands for the model's `bos_token_id`. A special token
  /// that the tokenizer puts at either end is not added if the prompt has it there already.
  [[nodiscard]] TextStream stream(std::string_view prompt,
                                  const GenerateOptions& options = {}) const;
  /// Streams the text that follows exactly these ids.
  [[nodiscard]] TextStream stream_ids(std::span<const std::int64_t> prompt,
                                      const GenerateOptions& options = {}) const;
  /// Returns the whole text that `stream` would give.
  [[nodiscard]] std::string generate(std::string_view prompt,
                                     const GenerateOptions& options = {}) const;

  /// Replaces the options, of the copies too, and empties the KV cache. Requests that are under way
  /// compute their tokens again.
  void set_serving_options(const ServingOptions& options);
  [[nodiscard]] ServingStatistics serving_statistics() const;
  /// Empties the KV cache. A change of the weights does that by itself.
  void clear_cache() const;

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
  std::shared_ptr<const SchemaCache> schemas_;
  /// Null unless the model's requests can be batched.
  std::shared_ptr<detail::Scheduler> scheduler_;
};

}  // namespace wick::models
