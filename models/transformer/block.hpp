// The one transformer block: self-attention, optional cross-attention, and a feed-forward network.
#pragma once

#include <cstdint>
#include <vector>

#include "models/transformer/parts.hpp"
#include "models/transformer/ragged_batch.hpp"
#include "models/transformer/rotary_embedding.hpp"

namespace wick::models {

/// What the blocks of one forward pass share.
struct Pass {
  bool causal = false;
  /// It is added to the scores of self-attention, for padding and for relative positions.
  Tensor bias = {};
  std::vector<RotaryEmbedding> ropes = {};
  KeyValueCache* cache = nullptr;
  /// The encoder's states and their padding bias. A batch of 1 serves every row of the decoder.
  Tensor memory = {};
  Tensor memory_bias = {};
  /// If set, the tokens are those of this batch, and attend to its pages.
  const RaggedBatch* ragged = nullptr;
};

class Block : public Parts {
 public:
  Block(BlockSpec spec, std::int64_t index, std::int64_t width, const LayerFactory& factory);

  void members(nn::Members& member) override;
  /// With `first_only`, the result may have only the first token, which saves most of the work.
  [[nodiscard]] Tensor forward(const Tensor& x, const Pass& pass, bool first_only) const;
  /// Runs a ragged batch. With `wanted_only`, the result has only the batch's wanted tokens, and is
  /// undefined if there are none.
  [[nodiscard]] Tensor forward_ragged(const Tensor& x, const Pass& pass, bool wanted_only) const;

  [[nodiscard]] bool has_block_weights() const { return self_.output->format || down_->format; }

 private:
  struct Residual {
    const nn::Layer* before = nullptr;
    const nn::Layer* branch = nullptr;
    const nn::Layer* after = nullptr;
    Tensor scale;
  };
  struct Attention {
    const nn::Linear* query = nullptr;
    const nn::Linear* key = nullptr;
    const nn::Linear* value = nullptr;
    const nn::Linear* qkv = nullptr;
    const nn::Linear* output = nullptr;
    const nn::Layer* query_norm = nullptr;
    const nn::Layer* key_norm = nullptr;
    Residual residual;
  };

  void add_attention(Attention& parts, const AttentionSpec& spec, std::int64_t width);
  /// Adds those of a sublayer's norms that come before its branch, or those that come after.
  void add_norms(Residual& parts, const ResidualSpec& spec, std::int64_t width, bool before);

  [[nodiscard]] Tensor attend_to_self(const Tensor& x, const Pass& pass, bool first_only) const;
  void warm_layers() const;
  /// Returns the merged heads, before the output projection.
  [[nodiscard]] Tensor attend_to_pages(const Tensor& x, const Pass& pass) const;
  [[nodiscard]] Tensor attend_to_memory(const Tensor& x, const AttentionSpec& spec,
                                        const Pass& pass) const;
  [[nodiscard]] KeysAndValues memory_for(const AttentionSpec& spec, const Pass& pass) const;
  [[nodiscard]] Tensor feed_forward(const Tensor& x) const;
  /// Projects `branch` with `last`, and adds it to the residual stream `x`.
  [[nodiscard]] Tensor join(const Tensor& x, const Tensor& branch, const nn::Linear& last,
                            const Residual& parts, const ResidualSpec& spec) const;

  BlockSpec spec_;
  std::int64_t index_;
  Attention self_;
  Attention cross_;
  const nn::Linear* gate_ = nullptr;
  const nn::Linear* up_ = nullptr;
  const nn::Linear* gate_up_ = nullptr;
  const nn::Linear* down_ = nullptr;
  Residual feed_forward_;
};

}  // namespace wick::models
