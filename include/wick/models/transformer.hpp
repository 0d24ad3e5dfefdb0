// The network of any supported family, from BERT to Whisper, with any of its heads.
#pragma once

#include <wick/generator.hpp>
#include <wick/models/key_value_cache.hpp>
#include <wick/models/pretrained.hpp>
#include <wick/nn/module.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

class Network;

/// What turns hidden states into logits.
enum class Head : std::uint8_t {
  None,
  /// [batch, tokens, vocabulary]: the next token, or for an encoder the token in each place.
  LanguageModel,
  /// [batch, labels], for a whole text or picture.
  Classification,
  /// [batch, tokens, labels].
  TokenClassification,
  /// [batch, tokens, 2], for the start and the end of the answer.
  QuestionAnswering
};

struct HeadOptions {
  /// The default is `Classification` if there are labels, and otherwise the head that the config's
  /// `architectures` names. A head that the checkpoint lacks starts at random, to be trained,
  /// but a language model's must be in the file or tied to the words.
  std::optional<Head> head = {};
  /// The classes of a new head, which replaces the checkpoint's. One label gives one raw score.
  std::vector<std::string> labels = {};
  /// Draws new weights, and then dropout's masks.
  std::optional<Generator> generator = {};
};

/// Each tensor is [batch, tokens].
struct TransformerInputs {
  /// This is 0 or false at padding. With a cache of a decoder, it covers the cached tokens too.
  OptionalTensor attention_mask = {};
  OptionalTensor token_type_ids = {};
  OptionalTensor position_ids = {};
  /// The input of an encoder-decoder's decoder, which may be padded on the right. For T5 and BART,
  /// the default is the encoder's input, after the decoder's start token.
  OptionalTensor decoder_input_ids = {};
  /// The decoder's new tokens follow those in this KV cache, and are appended to it. A cache is for
  /// inference: with one, `forward` records no gradient and applies no dropout. An encoder-decoder
  /// runs its encoder only while the cache is empty.
  KeyValueCache* cache = nullptr;
  /// Computes a language model's logits for only this many last tokens, or for all if it is 0.
  std::int64_t logits_to_keep = 0;
};

struct TransformerOutput {
  /// [batch, tokens, width]. For an encoder-decoder it is the decoder's.
  Tensor last_hidden_state;
  /// [batch, width], or undefined if the family has no pooler. CLIP's is after its projection.
  Tensor pooler_output;
  /// Undefined if there is no head.
  Tensor logits;
};

/// A transformer, with the same names for its parameters as in transformers' files.
class WICK_API Transformer : public nn::Module {
 public:
  /// Loads a model in eval mode. Tensors of a head that is not run are kept as buffers, unless a
  /// new head replaces it.
  [[nodiscard]] static Transformer from_pretrained(std::string_view name,
                                                   const PretrainedOptions& options = {},
                                                   const HeadOptions& head = {});
  /// Builds a model with random weights from the text of a config.json.
  [[nodiscard]] static Transformer from_config(std::string_view json, const HeadOptions& head = {});
  Transformer(Transformer&&) noexcept;
  Transformer& operator=(Transformer&&) noexcept;
  ~Transformer() override;

  void members(nn::Members& member) override;
  /// `input` is token ids of [batch, tokens], pictures of [batch, channels, height, width], or for
  /// Whisper log-mel spectrograms of [batch, bins, frames]. CLIP takes either of the first two.
  [[nodiscard]] TransformerOutput forward(const Tensor& input,
                                          const TransformerInputs& inputs = {}) const;
  /// Runs `forward` and then the forward hooks, which see the logits, or else the hidden state.
  [[nodiscard]] TransformerOutput operator()(const Tensor& input,
                                             const TransformerInputs& inputs = {}) const;

  /// Writes the config and the weights as a folder that Wick and transformers load. The folder
  /// appears or changes atomically. LoRA adapters are merged into the saved weights.
  void save_pretrained(const std::filesystem::path& folder) const;

  [[nodiscard]] Head head() const;
  /// The name of each of a classification head's outputs.
  [[nodiscard]] const std::vector<std::string>& labels() const;
  /// The text of the config.json that `save_pretrained` would write.
  [[nodiscard]] std::string config() const;
  [[nodiscard]] Device device() const;

 private:
  friend class Network;

  explicit Transformer(std::unique_ptr<Network> network);

  std::unique_ptr<Network> network_;
};

}  // namespace wick::models
