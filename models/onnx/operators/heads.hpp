// What the attention operators share. Their tensors are [batch, heads, tokens, width].
#pragma once

#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {

/// From [batch, tokens, heads * width].
Tensor split_into_heads(const Tensor& x, int64_t heads);
inline Tensor merge_heads(const Tensor& x) { return x.transpose(1, 2).flatten(2); }

/// The node's `scale`. As in ONNX Runtime's own operators, 0 stands for the usual one.
double attention_scale(const Call& c, const Tensor& q);

/// Applies rotary position embedding (RoPE). The tables are [batch, tokens, pairs], and the
/// features after those pairs stay as they are.
Tensor rotated(const Tensor& x, const Tensor& cosines, const Tensor& sines, bool interleaved);

/// Where an Attention or a QAttention node of com.microsoft has its optional inputs.
struct AttentionPlaces {
  std::size_t mask;
  std::size_t past;
  std::optional<std::size_t> bias = {};
};

/// The second half of those operators. `qkv` is the projected input, [batch, tokens, q + k + v].
/// It reads the attributes num_heads, qkv_hidden_sizes, unidirectional, scale and
/// mask_filter_value, and returns the output and the present state.
Values attend_projected(const Call& c, const Tensor& qkv, const AttentionPlaces& places);

}  // namespace wick::onnx
