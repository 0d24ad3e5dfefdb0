// The interface of causal language models, which predict the next token, and their KV cache.
#pragma once

#include <wick/models/pretrained.hpp>
#include <wick/nn/linear.hpp>

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace wick::detail {
class CausalPass;
}

namespace wick::models {

/// A KV cache: the attention keys and values of the tokens that one model has seen of one batch. It
/// grows as needed, and serves one thread at a time. A `forward` that fails leaves it as it was.
class WICK_API KeyValueCache {
 public:
  KeyValueCache() = default;
  KeyValueCache(KeyValueCache&& other) noexcept { *this = std::move(other); }
  KeyValueCache& operator=(KeyValueCache&& other) noexcept;
  ~KeyValueCache() = default;

  /// The number of cached tokens.
  [[nodiscard]] std::int64_t length() const { return length_; }
  /// Forgets all but the first `length` tokens.
  void crop(std::int64_t length);

 private:
  friend class detail::CausalPass;

  /// Each layer's keys and then its values: [2, batch, KV heads, capacity, head_dim].
  std::vector<Tensor> layers_;
  std::int64_t length_ = 0;
};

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
class WICK_API CausalLM : public nn::Layer {
 public:
  /// Loads a `GPT2` or a `Llama`, as the model's config says, in eval mode.
  [[nodiscard]] static std::unique_ptr<CausalLM> from_pretrained(
      std::string_view name, const PretrainedOptions& options = {});

  [[nodiscard]] Tensor forward(const Tensor& input_ids) const final {
    return forward(input_ids, {});
  }
  [[nodiscard]] Tensor forward(const Tensor& input_ids, const CausalLMInputs& inputs) const;
  using Layer::operator();
  [[nodiscard]] Tensor operator()(const Tensor& input_ids, const CausalLMInputs& inputs) const {
    return run_forward_hooks({input_ids}, forward(input_ids, inputs));
  }

  /// The context length: the most tokens that the model is made to attend to.
  [[nodiscard]] virtual std::int64_t context_length() const = 0;
  [[nodiscard]] std::int64_t vocab_size() const { return head().weight.size(0); }
  [[nodiscard]] Device device() const { return head().weight.device(); }

  /// The tokens at which `generate` stops, unless its options name others. `from_pretrained` takes
  /// them from generation_config.json, or else from config.json.
  [[nodiscard]] const std::vector<std::int64_t>& eos_token_ids() const { return eos_token_ids_; }
  void set_eos_token_ids(std::vector<std::int64_t> ids) { eos_token_ids_ = std::move(ids); }

 private:
  [[nodiscard]] virtual Tensor hidden_states(const Tensor& input_ids,
                                             const detail::CausalPass& pass) const = 0;
  /// The LM head, which maps hidden states to logits.
  [[nodiscard]] virtual const nn::Linear& head() const = 0;

  std::vector<std::int64_t> eos_token_ids_;
};

}  // namespace wick::models
