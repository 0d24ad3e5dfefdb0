// Attention. A sequence is [L, N, E], or [N, L, E] with `batch_first`, or [L, E]. A mask holds
// bools that are true where a key is hidden, or floats that are added to the scores.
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
  /// The width of the keys. The default is `embed_dim`.
  std::optional<std::int64_t> kdim = {};
  /// The width of the values. The default is `embed_dim`.
  std::optional<std::int64_t> vdim = {};
  bool batch_first = false;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  /// The source of the initial parameters, and of dropout.
  std::optional<Generator> generator = {};
};

struct MultiheadAttentionInputs {
  /// Hides keys of each sequence. It is [N, S].
  OptionalTensor key_padding_mask = {};
  /// Whether the attention weights are returned. Without them, attention runs as one fused kernel.
  bool need_weights = true;
  /// Hides keys from each query. It is [L, S], or [N * num_heads, L, S].
  OptionalTensor attn_mask = {};
  /// Returns the mean of the weights over the heads.
  bool average_attn_weights = true;
  /// Hides from each query the keys that come after it. It needs no mask, and applies on top of
  /// any.
  bool is_causal = false;
};

struct MultiheadAttentionResult {
  /// The attended values, in the shape of the queries.
  Tensor output;
  /// The attention weights, as [N, L, S] or [N, num_heads, L, S], if they were asked for.
  OptionalTensor weights;
};

/// Projects queries, keys and values, and applies scaled dot-product attention in each head. A mask
/// holds bools that are true where a key is hidden, or floats that are added to the scores.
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
  /// `forward`, then the hooks on its output.
  [[nodiscard]] MultiheadAttentionResult operator()(
      const Tensor& query, const Tensor& key, const Tensor& value,
      const MultiheadAttentionInputs& inputs = {}) const;
  /// `forward`, with a residual that the last product adds to the output.
  [[nodiscard]] MultiheadAttentionResult fused(const Tensor& query, const Tensor& key,
                                               const Tensor& value,
                                               const MultiheadAttentionInputs& inputs,
                                               const OptionalTensor& residual) const;

  /// One weight serves where the keys and values are as wide as the queries, and otherwise three.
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
