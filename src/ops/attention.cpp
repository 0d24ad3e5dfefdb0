// Scaled dot-product attention, with causal masking, sliding windows, soft caps, dropout and
// grouped-query attention (GQA). It runs the device's fused kernel where there is one, and is
// composed of matmuls and a softmax otherwise.
#include <cmath>

#include "ops/composed_attention.hpp"
#include "ops/dimensions.hpp"
#include "ops/require.hpp"
#include "tensor/generator.hpp"

namespace wick {
namespace {

using kernel::Attention;
using Inputs = AttentionInputs;

/// Returns `x`, or a copy if its rows are not contiguous or it is broadcast.
Tensor with_contiguous_rows(const Tensor& x) {
  return x.stride(-1) == 1 && !may_overlap_itself(impl(x).layout) ? x : contiguous(x);
}

/// Allocates [batch, heads, tokens, width] in the stride order of `x`, so that heads that were
/// split from a token's features merge again without a copy.
Tensor allocate_heads(const Tensor& x, int64_t width) {
  const Shape shape{x.size(0), x.size(1), x.size(2), width};
  const bool by_token = x.stride(1) < x.stride(2);
  const Shape order = by_token ? Shape{4, 2, 3, 1} : Shape{4, 3, 2, 1};
  return allocate(shape, dense_strides_like(shape, order), x.dtype(), x.device());
}

Tensor expanded_mask(const Inputs& in) {
  if (!in.mask.defined()) return {};
  Shape rows = in.mask.shape();
  rows.back() = in.k.size(2);
  return expand(contiguous(expand(in.mask, rows)), in.scores());
}

Tensor fused(const Inputs& in, const Attention& how) {
  Tensor y = allocate_heads(in.q, in.v.size(3));
  const Tensor statistics =
      is_recorded({in.q, in.k, in.v})
          ? allocate({y.size(0), y.size(1), y.size(2), 2}, accumulator_dtype(y.dtype()), y.device())
          : Tensor();
  launch(how, {y, statistics}, {in.q, in.k, in.v, expanded_mask(in)});
  record(y, {in.q, in.k, in.v}, save(in.q, in.k, in.v, in.mask, y, statistics),
         [how](const Tensor& grad, const Needs& /*needs*/, const Tensor& q, const Tensor& k,
               const Tensor& v, const Tensor& mask, const Tensor& y, const Tensor& statistics) {
           const Inputs in{q, k, v, mask};
           if (is_recorded({grad, q, k, v})) return composed_attention_gradients(in, how, grad);
           Gradients grads{allocate_heads(q, q.size(3)), allocate_heads(k, k.size(3)),
                           allocate_heads(v, v.size(3))};
           Attention backward = how;
           backward.backward = true;
           launch_lists(backward, grads,
                        {q, k, v, expanded_mask(in), y, statistics, with_contiguous_rows(grad)});
           return grads;
         });
  return y;
}

int64_t heads_of(const Tensor& x) { return x.dim() > 2 ? x.size(-3) : 1; }

Shape batch_of(const Tensor& x) { return leading(x, 3); }

/// Broadcasts and reshapes an operand of any rank to [batch, heads, rows, columns].
Tensor in_four_dims(const Tensor& x, const Shape& batch, int64_t heads) {
  const Shape shape{batch.numel(), heads, x.size(-2), x.size(-1)};
  if (x.shape() == shape) return x;
  const int64_t own = heads_of(x);
  const Tensor each = own == 1 || own == heads ? x : repeat_interleave(x, heads / own, -3);
  return reshape(expand(each, with_sizes(batch, {heads, x.size(-2), x.size(-1)})), shape);
}

/// Checks the shapes and dtypes, and returns the number of heads in the result.
int64_t check_operands(const Tensor& query, const Tensor& key, const Tensor& value, bool grouped) {
  check_floating(query, "the query");
  check_dtype(key, query.dtype(), "the key, like the query,");
  check_dtype(value, query.dtype(), "the value, like the query,");
  if (std::min({query.dim(), key.dim(), value.dim()}) < 2 || query.size(-1) != key.size(-1) ||
      key.size(-2) != value.size(-2)) {
    fail(ErrorKind::Shape,
         "the query, key and value must be [..., L, E], [..., S, E] and [..., S, Ev], not {}, {} "
         "and {}",
         query.shape(), key.shape(), value.shape());
  }
  int64_t heads = heads_of(query);
  for (const int64_t own : {heads_of(key), heads_of(value)}) {
    if (heads == 1 && !grouped) heads = own;
    if (own == heads || own == 1 || (grouped && own > 0 && heads % own == 0)) continue;
    fail(ErrorKind::Shape, "{} heads of keys or values cannot serve {} of queries{}", own, heads,
         grouped ? "" : " without enable_gqa");
  }
  return heads;
}

/// Converts a mask to floats that are added to the scores, [batch, heads, queries, keys].
Tensor additive_mask(const Tensor& given, DType dtype, const Shape& batch, const Shape& scores) {
  if (!broadcasts_to(given.shape(), with_sizes(batch, {scores[1], scores[2], scores[3]}))) {
    fail(ErrorKind::Shape, "a mask of {} does not broadcast to the scores, {}", given.shape(),
         with_sizes(batch, {scores[1], scores[2], scores[3]}));
  }
  if (given.dtype() != DType::Bool && given.dtype() != DType::Float32)
    check_dtype(given, dtype, "a mask that is not bool or float32");
  const DType wide = accumulator_dtype(dtype);
  Tensor mask = given.dtype() == DType::Bool
                    ? where(given, zeros({}, {wide, given.device()}), kHiddenScore)
                    : to(given, wide);
  mask = raised_to_rank(mask, 2);
  return mask.dim() < 4 || batch.size() == 1 ? mask : in_four_dims(mask, batch, heads_of(mask));
}

/// The kernel's settings for these options, but for dropout.
Attention settings_for(const AttentionOptions& options, const Inputs& in) {
  const int64_t queries = in.q.size(2);
  const int64_t keys = in.k.size(2);
  Attention how{.scale = options.scale.value_or(1 / std::sqrt(std::max<int64_t>(in.q.size(3), 1))),
                .first_offset = -queries,
                .last_offset = keys};
  const int64_t diagonal = options.causal_variant == CausalVariant::LowerRight ? keys - queries : 0;
  if (options.window) {
    if (*options.window < 1)
      fail(ErrorKind::Value, "the window must be positive, not {}", *options.window);
    const int64_t reach = std::min(*options.window - 1, queries + keys);
    how.first_offset = diagonal - reach;
    how.last_offset = diagonal + reach;
  }
  if (options.is_causal) how.last_offset = diagonal;
  if (options.softcap) {
    how.softcap = *options.softcap;
    if (!(how.softcap > 0 && std::isfinite(how.softcap)))
      fail(ErrorKind::Value, "softcap must be positive and finite, not {}", how.softcap);
  }
  return how;
}

/// Leaves out the keys that come before every query's window. A decoding step then costs the same
/// on every device and in every dtype, however long its KV cache has grown.
void drop_keys_before_window(Inputs& in, Attention& how) {
  const int64_t unseen = how.first_offset;
  if (unseen <= 0) return;
  const int64_t kept = in.k.size(2) - unseen;
  in.k = narrow(in.k, 2, unseen, kept);
  in.v = narrow(in.v, 2, unseen, kept);
  if (in.mask.defined() && in.mask.size(-1) != 1) in.mask = narrow(in.mask, -1, unseen, kept);
  how.first_offset = 0;
  how.last_offset -= unseen;
}

}  // namespace

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options) {
  const Op op("scaled_dot_product_attention");
  WICK_AUTOCAST(scaled_dot_product_attention, query, key, value, options);
  const int64_t heads = check_operands(query, key, value, options.enable_gqa);
  const Shape batch =
      broadcast_shapes(batch_of(query), broadcast_shapes(batch_of(key), batch_of(value)));
  const int64_t key_heads = heads_of(key) == heads_of(value) ? heads_of(key) : heads;
  Inputs in{in_four_dims(query, batch, heads),
            in_four_dims(key, batch, key_heads),
            in_four_dims(value, batch, key_heads),
            {}};
  const Shape scores = in.scores();
  if (options.attn_mask.defined())
    in.mask = additive_mask(options.attn_mask, query.dtype(), batch, scores);

  Attention how = settings_for(options, in);
  drop_keys_before_window(in, how);
  if (const double p = options.dropout_p; p != 0) {
    check_probability(p, "dropout_p");
    const Claim claim =
        claim_blocks_on(query.device(), options.generator, ceil_div(in.scores().numel(), 4));
    how.dropout = {kernel::Random::Kind::Bernoulli, 1 - p, p < 1 ? 1 / (1 - p) : 0.0,
                   claim.state.seed, claim.state.offset};
    in.draws_start = claim.start;
  }
  const bool fuses =
      device_runs(how, query) && !is_recorded({in.mask}) && in.q.numel() > 0 && in.v.numel() > 0;
  const Tensor y = fuses ? fused({with_contiguous_rows(in.q), with_contiguous_rows(in.k),
                                  with_contiguous_rows(in.v), in.mask},
                                 how)
                         : composed_attention(in, how);
  const Shape shape = std::max({query.dim(), key.dim(), value.dim()}) == 2
                          ? Shape{scores[2], y.size(3)}
                          : with_sizes(batch, {heads, scores[2], y.size(3)});
  return y.shape() == shape ? y : reshape(y, shape);
}

}  // namespace wick
