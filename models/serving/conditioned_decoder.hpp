#pragma once

#include <wick/models/causal_lm.hpp>

#include <cstdint>
#include <utility>

#include "models/transformer/network.hpp"

namespace wick::models {

/// An encoder-decoder with one input, seen as a language model, so that one code generates with
/// both kinds. It serves one thread, and the network must outlive it.
class ConditionedDecoder : public CausalLM {
 public:
  /// `input` is a batch of one. The encoder runs when the first logits are needed.
  ConditionedDecoder(const Network& network, Tensor input)
      : network_(network), input_(std::move(input)) {}

  [[nodiscard]] std::int64_t context_length() const override {
    return network_.spec().last_stack().max_length;
  }
  [[nodiscard]] std::int64_t vocab_size() const override { return network_.words().size(0); }
  [[nodiscard]] Device device() const override { return network_.words().device(); }

 private:
  [[nodiscard]] Tensor logits(const Tensor& input_ids,
                              const CausalLMInputs& inputs) const override {
    if (!memory_.states.defined()) memory_.states = network_.encode(input_, {});
    return network_.decode(input_ids, memory_,
                           {.cache = inputs.cache, .logits_to_keep = inputs.logits_to_keep});
  }

  const Network& network_;
  Tensor input_;
  mutable Memory memory_;
};

}  // namespace wick::models
