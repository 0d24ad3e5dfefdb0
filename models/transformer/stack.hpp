// An encoder or a decoder: embeddings, a list of blocks, and a final norm.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "models/transformer/block.hpp"
#include "models/transformer/embeddings.hpp"

namespace wick::models {

/// What a decoder attends to: the encoder's states, and the mask of their padding. The states may
/// be undefined once a KV cache has their projections.
struct Memory {
  Tensor states = {};
  Tensor attention_mask = {};
};

class Stack : public Parts {
 public:
  /// `spec` must outlive it. The table of words is `shared_words`, if that is defined.
  Stack(const StackSpec& spec, const LayerFactory& factory, const Tensor& shared_words = {});

  /// Returns [batch, tokens, width]. It appends to the cache, but does not commit. With
  /// `first_only`, the result may have only the first token.
  [[nodiscard]] Tensor forward(const Tensor& input, const TransformerInputs& inputs,
                               const Memory& memory = {}, bool first_only = false) const;
  /// Fills the batch's pages, and returns [1, wanted tokens, width], or nothing if none is wanted.
  [[nodiscard]] Tensor forward(const RaggedBatch& batch) const;

  /// Whether the weights of its blocks are quantized in a block format.
  [[nodiscard]] bool has_block_weights() const {
    return std::ranges::any_of(blocks_, &Block::has_block_weights);
  }
  [[nodiscard]] const Tensor& first_weight() const { return embeddings_->first_weight(); }

 private:
  [[nodiscard]] Pass begin_pass(const Tensor& x, const TransformerInputs& inputs,
                                std::int64_t past) const;
  /// The frequencies of RoPE number `index`: [dim], or [tokens, dim] if the tokens' lengths matter.
  [[nodiscard]] Tensor frequencies_for(std::size_t index, const RaggedBatch& batch) const;

  const StackSpec& spec_;
  const Embeddings* embeddings_;
  const nn::Layer* input_norm_;
  std::vector<const Block*> blocks_;
  const nn::Embedding* relative_bias_ = nullptr;
  const nn::Layer* final_norm_;
  /// RoPE's frequencies are not buffers, because checkpoints lack them and `to` must not round
  /// them.
  std::vector<Tensor> frequencies_;
};

}  // namespace wick::models
