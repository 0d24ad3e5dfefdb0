// Causal language models, which predict the next token.
#pragma once

#include <wick/models/key_value_cache.hpp>
#include <wick/models/pretrained.hpp>
#include <wick/models/transformer.hpp>
#include <wick/nn/module.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace wick::models {

struct CausalLMInputs {
  /// [batch, cached and new tokens], with 0 or false at padding.
  OptionalTensor attention_mask = {};
  /// [batch, new tokens]. By default, the positions continue from the cache's length.
  OptionalTensor position_ids = {};
  /// The new tokens follow those in this KV cache, and are appended to it. A cache is for
  /// inference: with one, `forward` records no gradient and applies no dropout.
  KeyValueCache* cache = nullptr;
  /// Computes the logits of only this many last tokens, or of all tokens if it is 0.
  std::int64_t logits_to_keep = 0;
};

/// Maps ids of [batch, tokens] to each position's next-token logits, [batch, tokens, vocabulary].
/// Derive from it to write a language model of your own, which `generate` then runs.
class WICK_API CausalLM : public nn::Layer {
 public:
  /// Loads a decoder of any family, in eval mode. The result is a `TransformerLM`.
  [[nodiscard]] static std::unique_ptr<CausalLM> from_pretrained(
      std::string_view name, const PretrainedOptions& options = {});

  [[nodiscard]] Tensor forward(const Tensor& input_ids) const final {
    return forward(input_ids, {});
  }
  [[nodiscard]] Tensor forward(const Tensor& input_ids, const CausalLMInputs& inputs) const;
  using Layer::operator();
  [[nodiscard]] Tensor operator()(const Tensor& input_ids, const CausalLMInputs& inputs) const {
    return run_with_hooks({input_ids}, [&](const auto& in) { return forward(in[0], inputs); });
  }

  /// The context length: the most tokens that the model is made to attend to.
  [[nodiscard]] virtual std::int64_t context_length() const = 0;
  [[nodiscard]] virtual std::int64_t vocab_size() const = 0;
  [[nodiscard]] virtual Device device() const = 0;
  /// The length past which the model encodes every position differently, as LongRoPE does.
  /// Generation fills its KV cache afresh when it passes this length.
  [[nodiscard]] virtual std::optional<std::int64_t> rescaled_after() const { return {}; }

  /// The tokens at which `generate` stops, unless its options name others. `from_pretrained` takes
  /// them from generation_config.json, or else from config.json.
  [[nodiscard]] const std::vector<std::int64_t>& eos_token_ids() const { return eos_token_ids_; }
  void set_eos_token_ids(std::vector<std::int64_t> ids) { eos_token_ids_ = std::move(ids); }

 protected:
  /// Computes what `forward` returns, for inputs that have been checked. With a cache, each layer
  /// calls its `append`. It may return the logits of more tokens than `logits_to_keep` asks for.
  [[nodiscard]] virtual Tensor logits(const Tensor& input_ids,
                                      const CausalLMInputs& inputs) const = 0;

 private:
  std::vector<std::int64_t> eos_token_ids_;
};

/// A decoder of any of Wick's families, with its language model head.
class WICK_API TransformerLM : public CausalLM {
 public:
  /// Takes a decoder whose head is `Head::LanguageModel`.
  explicit TransformerLM(Transformer model);

  void members(nn::Members& member) override { member("", model_); }
  [[nodiscard]] std::int64_t context_length() const override;
  [[nodiscard]] std::int64_t vocab_size() const override;
  [[nodiscard]] Device device() const override { return model_.device(); }
  [[nodiscard]] std::optional<std::int64_t> rescaled_after() const override;

  [[nodiscard]] Transformer& transformer() { return model_; }
  [[nodiscard]] const Transformer& transformer() const { return model_; }
  /// As `Transformer::save_pretrained`, with the present `eos_token_ids()`.
  void save_pretrained(const std::filesystem::path& folder) const;

 private:
  [[nodiscard]] Tensor logits(const Tensor& input_ids, const CausalLMInputs& inputs) const override;

  Transformer model_;
};

}  // namespace wick::models
