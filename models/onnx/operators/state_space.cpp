// The layers of linear-attention and state-space models, which carry a state of fixed size from one
// run to the next.
#include <cmath>

#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

Values causal_convolution(const Call& c) {
  const Tensor x = c[0];
  const Tensor weight = c[1];
  check_rank(x, 3, 3, "the input");
  check_rank(weight, 3, 3, "the weight");
  const int64_t dilation = positive(c.integer("dilation", 1), "the dilation");
  const int64_t history = checked_mul(positive(weight.size(2), "the kernel's size") - 1, dilation);
  if (c.has(3)) check_count(c[3].size(-1), history, "the state's last axis");
  const Tensor whole = c.has(3) ? cat({c[3], x}, 2) : padded(x, {history}, {0});
  const Tensor state = whole.narrow(2, x.size(2), history);
  if (x.numel() == 0) return {x, state};
  const bool is_plain_sum = c.word("activation", "none") == "none";
  const ConvOptions options{.bias = c.optional(2),
                            .dilation = dilation,
                            .groups = x.size(1),
                            .activation = is_plain_sum ? Activation::None : Activation::SiLU};
  return {conv1d(whole, weight, options), state};
}

/// Repeats the heads on `axis` next to each other, until there are `count`.
Tensor shared_heads(const Tensor& x, int64_t count, int64_t axis) {
  if (count % x.size(axis) != 0)
    fail(ErrorKind::Shape, "{} heads cannot be shared among {}", x.size(axis), count);
  return count == x.size(axis) ? x : repeat_interleave(x, count / x.size(axis), axis);
}

/// The recurrent form, a token at a time and in float32. Each head's state is a matrix that decays
/// if the rule is gated, and gains the outer product of the key and the value. The delta rule first
/// subtracts the value that the state already gives for that key.
Values linear_attention(const Call& c) {
  enum Input : std::uint8_t { kQuery, kKey, kValue, kPast, kDecay, kRate };
  const Call wide = c.widened();
  const int64_t key_heads = positive(c.attribute<int64_t>("kv_num_heads"), "kv_num_heads");
  const int64_t query_heads = positive(c.attribute<int64_t>("q_num_heads"), "q_num_heads");
  const int64_t given_heads = c.integer("v_num_heads", 0);
  const int64_t heads = given_heads == 0 ? key_heads : positive(given_heads, "v_num_heads");
  const int64_t output_heads = std::max(query_heads, heads);
  const auto in_heads = [&](std::size_t input, int64_t count) {
    check_rank(c.given(input), 3, 3, "each input but the state");
    check_count(c.given(input).size(1), c.given(kQuery).size(1), "each input's sequence");
    const Tensor x = wide[input];
    return x.unflatten(2, {count, positive(x.size(2) / count, "the size of a head")});
  };
  const Tensor q = shared_heads(in_heads(kQuery, query_heads), output_heads, 2);
  const Tensor k = shared_heads(in_heads(kKey, key_heads), heads, 2);
  const Tensor v = in_heads(kValue, heads);
  const std::string_view rule = c.word("update_rule", "gated_delta");
  const Tensor decay = rule.starts_with("gated") ? exp(in_heads(kDecay, heads)) : Tensor();
  const Tensor rate = rule.ends_with("delta")
                          ? in_heads(kRate, positive(c[kRate].size(-1), "the rates"))
                          : Tensor();

  const Shape state_shape{v.size(0), heads, k.size(3), v.size(3)};
  Tensor state = c.has(kPast) ? wide[kPast] : zeros(state_shape, {v.dtype(), v.device()});
  if (state.shape() != state_shape)
    fail(ErrorKind::Shape, "the state must be {}, not {}", state_shape, state.shape());
  const DType state_dtype = c[c.has(kPast) ? kPast : kQuery].dtype();
  // Each list starts with an entry of no tokens, which is its result for an empty sequence.
  std::vector outputs{zeros({v.size(0), 0, output_heads, v.size(3)}, {v.dtype(), v.device()})};
  std::vector states{state.unsqueeze(1).narrow(1, 0, 0)};
  for (int64_t t = 0; t < v.size(1) && v.numel() > 0; ++t) {
    const Tensor key = k.select(1, t);
    Tensor update = v.select(1, t).unsqueeze(2);
    if (decay.defined()) state = state * decay.select(1, t).unsqueeze(3);
    if (rate.defined())
      update = (update - matmul(key.unsqueeze(2), state)) * rate.select(1, t).unsqueeze(3);
    state = addcmul(state, key.unsqueeze(3), update);
    const Tensor queries = q.select(1, t).unflatten(1, {heads, -1});
    outputs.push_back(matmul(queries, state).flatten(1, 2).unsqueeze(1));
    if (c.outputs() > 2) states.push_back(state.unsqueeze(1));
  }
  const double scale = c.real("scale", 0);
  const Tensor y = cat(outputs, 1).flatten(2) * (scale == 0 ? 1 / std::sqrt(k.size(3)) : scale);
  return {y.to(c[kQuery].dtype()), state.to(state_dtype), cat(states, 1).to(state_dtype)};
}

}  // namespace

#define WICK_CAUSAL_CONV_ATTRIBUTES "activation=none|silu|swish dilation "
#define WICK_LINEAR_ATTENTION_ATTRIBUTES \
  "chunk_size kv_num_heads q_num_heads scale update_rule=linear|gated|delta|gated_delta "

Operators state_space_operators() {
  return {
      {"CausalConvWithState", 4, WICK_CAUSAL_CONV_ATTRIBUTES, causal_convolution},
      {"com.microsoft.CausalConvWithState", 4,
       WICK_CAUSAL_CONV_ATTRIBUTES "channels_last=0 ndim=1 state_window=0", causal_convolution},
      {"LinearAttention", 6, WICK_LINEAR_ATTENTION_ATTRIBUTES "v_num_heads", linear_attention},
      {"com.microsoft.LinearAttention", 6, WICK_LINEAR_ATTENTION_ATTRIBUTES "state_window=0",
       linear_attention},
  };
}

}  // namespace wick::onnx
