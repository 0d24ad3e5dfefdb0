#include <wick/nn/attention.hpp>

#include <wick/nn/init.hpp>

#include <cmath>
#include <limits>

#include "nn/parameters.hpp"
#include "ops/positions.hpp"
#include "ops/require.hpp"

namespace wick::nn {
namespace {

constexpr const char* kName = "MultiheadAttention";

/// Which dimensions of a sequence are the batch and the tokens.
struct Arrangement {
  Arrangement(const Tensor& query, bool batch_first)
      : batched(query.dim() == 3), tokens(batched && batch_first ? 1 : 0) {}

  [[nodiscard]] int64_t batch_size(const Tensor& x) const {
    return batched ? x.size(1 - tokens) : 1;
  }

  /// Returns `x` as [N, heads, tokens, width].
  [[nodiscard]] Tensor split_heads(const Tensor& x, int64_t heads) const {
    const Tensor split = unflatten(batched ? x : unsqueeze(x, 1), 2, {heads, x.size(-1) / heads});
    return permute(split, {1 - tokens, 2, tokens, 3});
  }

  [[nodiscard]] Tensor join_heads(const Tensor& x) const {
    const Tensor joined = flatten(tokens == 1 ? transpose(x, 1, 2) : permute(x, {2, 0, 1, 3}), 2);
    return batched ? joined : squeeze(joined, 1);
  }

  bool batched;
  int64_t tokens;
};

Linear output_projection(int64_t embed_dim, int64_t num_heads,
                         const MultiheadAttentionOptions& options) {
  const Creation op(kName);
  if (embed_dim < 1 || num_heads < 1 || embed_dim % num_heads != 0) {
    fail(ErrorKind::Value, "a width of {} cannot be shared among {} heads", embed_dim, num_heads);
  }
  check_probability(options.dropout, "dropout");
  Linear projection(embed_dim, embed_dim,
                    {options.bias, options.device, options.dtype, options.generator});
  if (options.bias) init::zeros_(projection.bias);
  return projection;
}

void check_mask_dtype(const Tensor& mask, const char* name) {
  if (mask.dtype() != DType::Bool && !is_floating_point(mask.dtype())) {
    fail(ErrorKind::DType, "{} must be bool or floating, not {}", name, mask.dtype());
  }
}

/// Combines the masks into one additive float mask that broadcasts to [N, heads, L, S]. The result
/// is undefined if there are no masks.
Tensor additive_mask(const MultiheadAttentionInputs& inputs, bool causal, const Tensor& q,
                     int64_t keys) {
  const DType dtype = accumulator_dtype(q.dtype());
  Tensor total;
  const auto add_mask = [&](const Tensor& mask) {
    const Tensor term = mask.dtype() == DType::Bool
                            ? where(mask, -std::numeric_limits<double>::infinity(),
                                    zeros({}, {dtype, mask.device()}))
                            : to(mask, dtype);
    total = total.defined() ? total + term : term;
  };
  if (const Tensor& mask = inputs.attn_mask; mask.defined()) {
    add_mask(mask.dim() == 3 ? unflatten(mask, 0, {q.size(0), q.size(1)}) : mask);
  }
  if (inputs.key_padding_mask.defined())
    add_mask(reshape(inputs.key_padding_mask, {q.size(0), 1, 1, keys}));
  if (causal) add_mask(positions_below(keys, q) > unsqueeze(positions_below(q.size(2), q), 1));
  return total;
}

/// Appends one token, shared by the whole batch, to keys or values that are split into heads.
Tensor with_token(const Tensor& heads, const Tensor& token) {
  const Tensor split = reshape(to(token, heads.dtype()), {1, heads.size(1), 1, heads.size(3)});
  return cat({heads, expand(split, {heads.size(0), -1, -1, -1})}, 2);
}

}  // namespace

MultiheadAttention::MultiheadAttention(int64_t embed_dim, int64_t num_heads,
                                       const MultiheadAttentionOptions& options)
    : out_proj(output_projection(embed_dim, num_heads, options)),
      embed_dim_(embed_dim),
      num_heads_(num_heads),
      options_(options) {
  const ParameterMaker make(kName, options);
  options_.kdim = options.kdim.value_or(embed_dim);
  options_.vdim = options.vdim.value_or(embed_dim);
  if (options_.kdim == embed_dim && options_.vdim == embed_dim) {
    in_proj_weight = make.xavier_uniform({3 * embed_dim, embed_dim});
  } else {
    q_proj_weight = make.xavier_uniform({embed_dim, embed_dim});
    k_proj_weight = make.xavier_uniform({embed_dim, *options_.kdim});
    v_proj_weight = make.xavier_uniform({embed_dim, *options_.vdim});
  }
  if (options.bias) in_proj_bias = make.filled({3 * embed_dim}, 0);
  if (options.add_bias_kv) {
    bias_k = make.xavier_normal({1, 1, embed_dim});
    bias_v = make.xavier_normal({1, 1, embed_dim});
  }
}

void MultiheadAttention::members(Members& member) {
  member("in_proj_weight", in_proj_weight);
  member("q_proj_weight", q_proj_weight);
  member("k_proj_weight", k_proj_weight);
  member("v_proj_weight", v_proj_weight);
  member("in_proj_bias", in_proj_bias);
  member("bias_k", bias_k);
  member("bias_v", bias_v);
  member("out_proj", out_proj);
}

void MultiheadAttention::check(const Tensor& query, const Tensor& key, const Tensor& value,
                               const MultiheadAttentionInputs& inputs) const {
  const Op op(kName);
  if ((query.dim() != 2 && query.dim() != 3) || key.dim() != query.dim() ||
      query.size(-1) != embed_dim_) {
    fail(ErrorKind::Shape,
         "the query must be 2-d or 3-d and {} wide, and the key of its rank, not {} and {}",
         embed_dim_, query.shape(), key.shape());
  }
  const Arrangement arrangement(query, options_.batch_first);
  const int64_t batch = arrangement.batch_size(query);
  const int64_t queries = query.size(arrangement.tokens);
  const int64_t keys = key.size(arrangement.tokens);
  Shape shape = query.shape();
  shape[arrangement.tokens] = keys;
  shape.back() = *options_.kdim;
  check_shape(key, shape, "the key");
  shape.back() = *options_.vdim;
  check_shape(value, shape, "the value");
  if (const Tensor& mask = inputs.key_padding_mask; mask.defined()) {
    check_mask_dtype(mask, "key_padding_mask");
    check_shape(mask, arrangement.batched ? Shape{batch, keys} : Shape{keys}, "key_padding_mask");
  }
  if (const Tensor& mask = inputs.attn_mask; mask.defined()) {
    check_mask_dtype(mask, "attn_mask");
    check_shape(mask,
                mask.dim() > 2 ? Shape{batch * num_heads_, queries, keys} : Shape{queries, keys},
                "attn_mask");
  }
}

std::array<Tensor, 3> MultiheadAttention::project(const Tensor& query, const Tensor& key,
                                                  const Tensor& value) const {
  const std::array inputs{query, key, value};
  const std::array own_weights{q_proj_weight, k_proj_weight, v_proj_weight};
  const bool packed = in_proj_weight.defined();
  std::array<Tensor, 3> projected;
  // Consecutive inputs that are the same tensor, as in self-attention, share one projection.
  for (int64_t first = 0; first < 3;) {
    int64_t count = 1;
    while (packed && first + count < 3 && inputs[first + count].is_same(inputs[first])) ++count;
    const auto rows_of = [&](const Tensor& all) {
      return count == 3 || !all.defined() ? all
                                          : narrow(all, 0, first * embed_dim_, count * embed_dim_);
    };
    const Tensor y = linear(inputs[first], packed ? rows_of(in_proj_weight) : own_weights[first],
                            {rows_of(in_proj_bias)});
    for (const Tensor& part : count == 1 ? std::vector{y} : chunk(y, count, -1))
      projected[first++] = part;
  }
  return projected;
}

MultiheadAttentionResult MultiheadAttention::fused(const Tensor& query, const Tensor& key,
                                                   const Tensor& value,
                                                   const MultiheadAttentionInputs& inputs,
                                                   const OptionalTensor& residual) const {
  const Running running(*this);
  check(query, key, value, inputs);
  const Arrangement arrangement(query, options_.batch_first);
  std::array<Tensor, 3> heads = project(query, key, value);
  for (Tensor& x : heads) x = arrangement.split_heads(x, num_heads_);
  auto& [q, k, v] = heads;

  const int64_t keys = k.size(2);
  if (bias_k.defined()) {
    k = with_token(k, bias_k);
    v = with_token(v, bias_v);
  }
  if (options_.add_zero_attn) {
    k = with_token(k, zeros_for({embed_dim_}, k));
    v = with_token(v, zeros_for({embed_dim_}, v));
  }
  // Every query attends to the appended bias and zero keys, which the kernel's causal mask would
  // hide.
  const bool causal_kernel = inputs.is_causal && !inputs.need_weights && k.size(2) == keys;
  Tensor mask = additive_mask(inputs, inputs.is_causal && !causal_kernel, q, keys);
  if (mask.defined() && k.size(2) > keys) mask = pad(mask, {0, k.size(2) - keys});

  const double p = training() ? options_.dropout : 0;
  const auto output_of = [&](const Tensor& attended) {
    return out_proj.fused(arrangement.join_heads(attended), Activation::None, residual);
  };
  if (!inputs.need_weights) {
    return {output_of(scaled_dot_product_attention(q, k, v,
                                                   {.attn_mask = mask,
                                                    .dropout_p = p,
                                                    .is_causal = causal_kernel,
                                                    .generator = options_.generator})),
            {}};
  }
  const Tensor scores = matmul(q * (1 / std::sqrt(q.size(3))), mT(k));
  Tensor weights = wick::to(softmax(mask.defined() ? scores + mask : scores, -1), v.dtype());
  weights = dropout(weights, {p, p > 0, options_.generator});
  const Tensor output = output_of(matmul(weights, v));
  if (inputs.average_attn_weights) weights = mean(weights, 1);
  return {output, arrangement.batched ? weights : squeeze(weights, 0)};
}

MultiheadAttentionResult MultiheadAttention::operator()(
    const Tensor& query, const Tensor& key, const Tensor& value,
    const MultiheadAttentionInputs& inputs) const {
  MultiheadAttentionResult result;
  result.output = run_with_hooks({query, key, value}, [&](const auto& in) {
    result = forward(in[0], in[1], in[2], inputs);
    return result.output;
  });
  return result;
}

}  // namespace wick::nn
