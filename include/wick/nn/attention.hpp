#pragma once

#include <wick/generator.hpp>
#include <wick/nn/linear.hpp>

#include <array>
#include <cstdint>
#include <optional>

namespace wick::nn {

struct MultiheadAttentionOptions {
  /// Of the attention weights.
  double dropout = 0;
  bool bias = true;
  /// Appends a learnt key and value to each sequence.
  bool add_bias_kv = false;
  /// Appends a key and a value of zeros to each sequence.
  bool add_zero_attn = false;
  /// The widths of the keys and the values. The default is `embed_dim`.
  std::optional<std::int64_t> kdim = {};
  std::optional<std::int64_t> vdim = {};
  bool batch_first = false;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  /// For the parameters, and for dropout.
  std::optional<Generator> generator = {};
};

/// A mask holds bools that are true where a key is hidden, or floats that are added to the scores.
struct MultiheadAttentionInputs {
  /// [N, S].
  OptionalTensor key_padding_mask = {};
  /// With false, attention runs fused, and the weights never exist.
  bool need_weights = true;
  /// [L, S], or [N * num_heads, L, S].
  OptionalTensor attn_mask = {};
  /// Gives the mean of the weights over the heads.
  bool average_attn_weights = true;
  /// Hides from each query the keys that come after it. It needs no mask, and applies on top of
  /// any.
  bool is_causal = false;
};

struct MultiheadAttentionResult {
  Tensor output;
  /// [N, L, S], or [N, num_heads, L, S].
  OptionalTensor weights;
};

/// Sequences are [L, N, E], or [N, L, E] with `batch_first`, or [L, E].
class WICK_API MultiheadAttention : public Module {
 public:
  MultiheadAttention(std::int64_t embed_dim, std::int64_t num_heads,
                     const MultiheadAttentionOptions& options = {});

  void members(Members& member) override;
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
