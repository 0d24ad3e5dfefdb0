// The steps that the attention and feed-forward sublayers of the text networks share.
#pragma once

#include <wick/autocast.hpp>
#include <wick/nn/dropout.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <cstdint>

namespace wick::models {

/// The probability that `dropout` drops with, which is 0 in eval mode.
inline double dropout_rate(const nn::Dropout& dropout) {
  return dropout.training() ? dropout.options().p : 0;
}

/// Computes `residual + dropout(layer(x))`. The add is fused into the GEMM's epilogue where that
/// gives the same result.
Tensor add_projection(const Tensor& residual, const Tensor& x, const auto& layer,
                      const nn::Dropout* dropout = nullptr) {
  if (dropout != nullptr && dropout_rate(*dropout) > 0)
    return residual + (*dropout)(layer.fused(x, Activation::None));
  // Autocast would also round the residual to half precision if it were an operand of the GEMM.
  if (autocast_dtype(x.device().type())) return residual + layer.fused(x, Activation::None);
  return layer.fused(x, Activation::None, residual);
}

/// Reshapes [batch, tokens, heads * head_dim] to [batch, heads, tokens, head_dim].
inline Tensor split_heads(const Tensor& x, std::int64_t heads) {
  return x.unflatten(2, {heads, x.size(2) / heads}).transpose(1, 2);
}

/// The inverse of `split_heads`.
inline Tensor merge_heads(const Tensor& x) { return x.transpose(1, 2).flatten(2); }

}  // namespace wick::models
