// Attention. A sequence is [L, N, E], or [N, L, E] with `batch_first`, or [L, E]. A mask holds
// bools that are true where a key is masked out, or floats that are added to the attention scores.
#pragma once

#include <wick/generator.hpp>
#include <wick/nn/linear.hpp>

#include <array>
#include <cstdint>
#include <optional>

namespace wick::nn {

struct MultiheadAttentionOptions {
  /// The probability of dropout on the attention weights.
  double dropout = 0;
  bool bias = true;
  /// Appends a learnt key and value to each sequence.
  bool add_bias_kv = false;
  /// Appends a key and a value of zeros to each sequence.
  bool add_zero_attn = false;
  /// The number of features of the keys. The default is `embed_dim`.
  std::optional<std::int64_t> kdim = {};
  /// The number of features of the values. The default is `embed_dim`.
  std::optional<std::int64_t> vdim = {};
  bool batch_first = false;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  /// The source of the initial parameters, and of dropout.
  std::optional<Generator> generator = {};
};

struct MultiheadAttentionInputs {
  /// Masks out keys of each sequence, such as padding. Its shape is [N, S].
  OptionalTensor key_padding_mask = {};
  /// Whether the attention weights are returned. Without them, attention runs as one fused kernel.
  bool need_weights = true;
  /// Masks out keys for each query. Its shape is [L, S], or [N * num_heads, L, S].
  OptionalTensor attn_mask = {};
  /// Returns the mean of the weights over the heads.
  bool average_attn_weights = true;
  /// Applies a causal mask, so that no query attends to a later key. It needs no mask tensor, and
  /// combines with any that is given.
  bool is_causal = false;
};

struct MultiheadAttentionResult {
  /// The attended values, in the shape of the queries.
  Tensor output;
  /// The attention weights, as [N, L, S] or [N, num_heads, L, S], if they were asked for.
  OptionalTensor weights;
};

/// Projects queries, keys and values, and applies scaled dot-product attention in each head. A mask
/// holds bools that are true where a key is masked out, or floats that are added to the attention
/// scores.
class WICK_API MultiheadAttention : public Module {
 public:
  MultiheadAttention(std::int64_t embed_dim, std::int64_t num_heads,
                     const MultiheadAttentionOptions& options = {});

  void members(Members& member) override;
  /// Gives the output, and the attention weights if `need_weights` is set.
  [[nodiscard]] MultiheadAttentionResult forward(
      const Tensor& query, const Tensor& key, const Tensor& value,
      const MultiheadAttentionInputs& inputs = {}) const {
    return fused(query, key, value, inputs, {});
  }
  /// Calls `forward`, then runs the forward hooks on its output.
  [[nodiscard]] MultiheadAttentionResult operator()(
      const Tensor& query, const Tensor& key, const Tensor& value,
      const MultiheadAttentionInputs& inputs = {}) const;
  /// Like `forward`, but adds `residual` to the output, fused into the output projection.
  [[nodiscard]] MultiheadAttentionResult fused(const Tensor& query, const Tensor& key,
                                               const Tensor& value,
                                               const MultiheadAttentionInputs& inputs,
                                               const OptionalTensor& residual) const;

  /// `in_proj_weight` is defined if keys and values have `embed_dim` features. Otherwise the three
  /// separate projection weights are.
  OptionalTensor in_proj_weight;
  OptionalTensor q_proj_weight;
  OptionalTensor k_proj_weight;
  OptionalTensor v_proj_weight;
  OptionalTensor in_proj_bias;
  OptionalTensor bias_k;
  OptionalTensor bias_v;
  Linear out_proj;

 private:
  void check(const Tensor& query, const Tensor& key, const Tensor& value,
             const MultiheadAttentionInputs& inputs) const;
  [[nodiscard]] std::array<Tensor, 3> project(const Tensor& query, const Tensor& key,
                                              const Tensor& value) const;

  std::int64_t embed_dim_;
  std::int64_t num_heads_;
  MultiheadAttentionOptions options_;
};

}  // namespace wick::nn
