#include "models/transformer/block.hpp"

#include <wick/autocast.hpp>
#include <wick/from_values.hpp>
#include <wick/operators.hpp>

#include "base/fail.hpp"
#include "models/transformer/cache_access.hpp"
#include "models/transformer/precision.hpp"

namespace wick::models {
namespace {

using std::int64_t;

/// Reshapes [batch, tokens, heads * head_dim] to [batch, heads, tokens, head_dim].
Tensor split_heads(const Tensor& x, int64_t head_dim) {
  return x.unflatten(2, {x.size(2) / head_dim, head_dim}).transpose(1, 2);
}

Tensor merge_heads(const Tensor& x) { return x.transpose(1, 2).flatten(2); }

}  // namespace

Block::Block(BlockSpec spec, int64_t index, int64_t width, const LayerFactory& factory)
    : Parts(factory), spec_(std::move(spec)), index_(index) {
  const auto add_sublayer = [&](Residual& parts, const ResidualSpec& residual, const auto& branch) {
    if (!spec_.norms_come_last) add_norms(parts, residual, width, true);
    branch();
    if (!spec_.norms_come_last) add_norms(parts, residual, width, false);
    if (!residual.scale.empty()) parts.scale = make.filled({width}, residual.initial_scale);
  };
  add_sublayer(self_.residual, spec_.attention.residual,
               [&] { add_attention(self_, spec_.attention, width); });
  if (const std::optional<AttentionSpec>& cross = spec_.cross_attention)
    add_sublayer(cross_.residual, cross->residual, [&] { add_attention(cross_, *cross, width); });
  const FeedForwardSpec& ff = spec_.feed_forward;
  add_sublayer(feed_forward_, ff.residual, [&] {
    gate_ = add_linear(ff.gate, width, ff.width, ff.bias);
    up_ = add_linear(ff.up, width, ff.width, ff.bias);
    gate_up_ = add_linear(ff.gate_up, width, 2 * ff.width, ff.bias);
    down_ = add_linear(ff.down, ff.width, width, ff.bias, ff.residual.init_factor);
  });
  if (!spec_.norms_come_last) return;
  for (const bool before : {true, false})
    add_norms(self_.residual, spec_.attention.residual, width, before);
  for (const bool before : {true, false}) add_norms(feed_forward_, ff.residual, width, before);
}

void Block::add_attention(Attention& parts, const AttentionSpec& spec, int64_t width) {
  const int64_t queries = spec.heads * spec.head_dim;
  const int64_t keys = spec.kv_heads * spec.head_dim;
  parts.query = add_linear(spec.query, width, queries, spec.query_bias);
  parts.key = add_linear(spec.key, width, keys, spec.key_bias);
  parts.value = add_linear(spec.value, width, keys, spec.value_bias);
  parts.qkv = add_linear(spec.qkv, width, queries + 2 * keys, spec.query_bias);
  parts.output =
      add_linear(spec.output, queries, width, spec.output_bias, spec.residual.init_factor);
  parts.query_norm = add_norm(spec.query_norm, spec.head_dim);
  parts.key_norm = add_norm(spec.key_norm, spec.head_dim);
}

void Block::add_norms(Residual& parts, const ResidualSpec& spec, int64_t width, bool before) {
  if (before) {
    parts.before = add_norm(spec.norm_before, width);
  } else {
    parts.branch = add_norm(spec.branch_norm, width);
    parts.after = add_norm(spec.norm_after, width);
  }
}

void Block::members(nn::Members& member) {
  member(spec_.attention.residual.scale, self_.residual.scale);
  member(spec_.feed_forward.residual.scale, feed_forward_.scale);
  Parts::members(member);
}

Tensor Block::forward(const Tensor& x, const Pass& pass, bool first_only) const {
  const auto run = [&](const Tensor& input) {
    Tensor y = attend_to_self(input, pass, first_only);
    if (spec_.cross_attention) y = attend_to_memory(y, *spec_.cross_attention, pass);
    return feed_forward(y);
  };
  if (!has_forward_hooks()) return run(x);
  return run_with_hooks({x}, [&](const auto& in) { return run(in[0]); });
}

// One token's weights flush the CPU's caches, so each layer would start with a chain of three
// misses: the layer, its tensor and the storage. Read together here, the chains overlap.
void Block::warm_layers() const {
  for (const nn::Linear* layer : {self_.query, self_.key, self_.value, self_.qkv, self_.output,
                                  gate_, up_, gate_up_, down_}) {
    if (layer == nullptr) continue;
    __builtin_prefetch(layer);
    __builtin_prefetch(&layer->fan_in_fan_out);
    (void)layer->weight.device();
    (void)layer->weight.dtype();
  }
}

Tensor Block::forward_ragged(const Tensor& x, const Pass& pass, bool wanted_only) const {
  warm_layers();
  Tensor attended = attend_to_pages(x, pass);
  Tensor residual = x;
  // In the last block, the other tokens have only to leave their keys and values in the cache.
  if (const std::vector<int64_t>& wanted = pass.ragged->wanted;
      wanted_only && std::ssize(wanted) < x.size(1)) {
    if (wanted.empty()) return {};
    const Tensor indices = tensor(wanted, {.device = x.device()});
    attended = attended.index_select(1, indices);
    residual = x.index_select(1, indices);
  }
  return feed_forward(
      join(residual, attended, *self_.output, self_.residual, spec_.attention.residual));
}

Tensor Block::join(const Tensor& x, const Tensor& branch, const nn::Linear& last,
                   const Residual& parts, const ResidualSpec& spec) const {
  // Autocast would also round the residual to half precision if it were an operand of the GEMM.
  const bool fuses = parts.branch == nullptr && !parts.scale.defined() &&
                     active(spec.dropout + spec.drop_path) == 0 && !last.has_forward_hooks() &&
                     !autocast_dtype(x.device().type());
  if (fuses) return through(parts.after, last.fused(branch, Activation::None, x));
  Tensor y = dropped(through(parts.branch, last(branch)), spec.dropout);
  if (parts.scale.defined()) y = y * parts.scale;
  if (active(spec.drop_path) > 0)
    y = y * dropped(ones({y.size(0), 1, 1}, {y.dtype(), y.device()}), spec.drop_path);
  return through(parts.after, x + y);
}

Tensor Block::attend_to_self(const Tensor& x, const Pass& pass, bool first_only) const {
  const AttentionSpec& spec = spec_.attention;
  const Tensor input = through(self_.residual.before, x);
  const bool shortens =
      first_only && self_.query != nullptr && !pass.causal && !spec.rope && !spec.window;
  const auto wanted = [&](const Tensor& all, int64_t dim) {
    return shortens && all.defined() ? all.narrow(dim, 0, 1) : all;
  };
  Tensor query;
  KeysAndValues kv;
  if (self_.qkv != nullptr) {
    const std::vector<Tensor> parts =
        split_with_sizes(split_heads((*self_.qkv)(input), spec.head_dim),
                         {spec.heads, spec.kv_heads, spec.kv_heads}, 1);
    query = parts[0];
    kv = {parts[1], parts[2]};
  } else {
    query = split_heads((*self_.query)(wanted(input, 1)), spec.head_dim);
    kv = {split_heads((*self_.key)(input), spec.head_dim),
          split_heads((*self_.value)(input), spec.head_dim)};
  }
  const DType dtype = kv.values.dtype();
  query = through(self_.query_norm, query);
  kv.keys = through(self_.key_norm, kv.keys);
  if (spec.rope) {
    query = pass.ropes[*spec.rope](query);
    kv.keys = pass.ropes[*spec.rope](kv.keys);
  }
  // Half floats are cached as float32, which the kernels compute in, because otherwise the whole KV
  // cache would be converted for each new token.
  if (pass.causal || spec.rope) {
    query = at_least_float32(query);
    kv.keys = at_least_float32(kv.keys);
    if (pass.cache == nullptr) kv.values = at_least_float32(kv.values);
  }
  if (pass.cache != nullptr) kv = pass.cache->append(index_, kv);
  const Tensor attended = scaled_dot_product_attention(query, kv.keys, kv.values,
                                                       {.attn_mask = wanted(pass.bias, 2),
                                                        .dropout_p = active(spec.dropout),
                                                        .is_causal = pass.causal,
                                                        .scale = spec.scale,
                                                        .enable_gqa = true,
                                                        .causal_variant = CausalVariant::LowerRight,
                                                        .generator = make.generator,
                                                        .window = spec.window});
  return join(wanted(x, 1), merge_heads(attended.to(dtype)), *self_.output, self_.residual,
              spec.residual);
}

Tensor Block::attend_to_pages(const Tensor& x, const Pass& pass) const {
  const AttentionSpec& spec = spec_.attention;
  const Tensor input = through(self_.residual.before, x);
  const int64_t tokens = x.size(1);
  const auto heads_of = [&](const nn::Linear& layer) {
    return layer(input).view({tokens, -1, spec.head_dim});
  };
  Tensor query;
  KeysAndValues kv;
  if (self_.qkv != nullptr) {
    const std::vector<Tensor> parts =
        split_with_sizes(heads_of(*self_.qkv), {spec.heads, spec.kv_heads, spec.kv_heads}, 1);
    query = parts[0];
    kv = {parts[1], parts[2]};
  } else {
    query = heads_of(*self_.query);
    kv.keys = heads_of(*self_.key);
    kv.values = heads_of(*self_.value);
  }
  query = through(self_.query_norm, query);
  kv.keys = through(self_.key_norm, kv.keys);
  if (spec.rope) {
    query = pass.ropes[*spec.rope].rotate_tokens(query);
    kv.keys = pass.ropes[*spec.rope].rotate_tokens(kv.keys);
  }
  const Tensor attended =
      paged_attention(query, kv.keys, kv.values, pass.ragged->pages[index_], pass.ragged->places,
                      {.scale = spec.scale, .window = spec.window});
  return attended.to(kv.values.dtype()).view({1, tokens, -1});
}

KeysAndValues Block::memory_for(const AttentionSpec& spec, const Pass& pass) const {
  const auto projected = [&](const nn::Linear& layer) {
    const Tensor heads = at_least_float32(split_heads(layer(pass.memory), spec.head_dim));
    // Each new token reads all of it, which is faster when a head's keys are adjacent.
    return pass.cache != nullptr ? heads.contiguous() : heads;
  };
  if (pass.cache == nullptr) return {projected(*cross_.key), projected(*cross_.value)};
  std::vector<KeysAndValues>& encoded = detail::CacheAccess::encoded(*pass.cache);
  if (pass.cache->length() == 0) {
    encoded.resize(index_);
    encoded.push_back({projected(*cross_.key), projected(*cross_.value)});
  }
  if (index_ >= std::ssize(encoded))
    fail(ErrorKind::Value, "the cache is of another model, which has no encoder");
  return encoded[index_];
}

Tensor Block::attend_to_memory(const Tensor& x, const AttentionSpec& spec, const Pass& pass) const {
  const KeysAndValues kv = memory_for(spec, pass);
  Tensor query = (*cross_.query)(through(cross_.residual.before, x));
  const Shape shape = query.shape();
  // The beams of one input are so many queries to the same keys, which are then read only once.
  if (kv.keys.size(0) == 1) query = query.reshape({1, -1, shape[2]});
  const Tensor attended = scaled_dot_product_attention(
      at_least_float32(split_heads(query, spec.head_dim)), kv.keys, kv.values,
      {.attn_mask = pass.memory_bias,
       .dropout_p = active(spec.dropout),
       .scale = spec.scale,
       .generator = make.generator});
  return join(x, merge_heads(attended.to(query.dtype())).reshape(shape), *cross_.output,
              cross_.residual, spec.residual);
}

Tensor Block::feed_forward(const Tensor& x) const {
  const FeedForwardSpec& spec = spec_.feed_forward;
  const Tensor input = through(feed_forward_.before, x);
  Tensor hidden;
  if (gate_up_ != nullptr) {
    const std::vector<Tensor> halves = (*gate_up_)(input).chunk(2, 2);
    hidden = activated(halves[0], spec.activation) * halves[1];
  } else if (gate_ != nullptr) {
    hidden = project(*gate_, input, spec.activation) * (*up_)(input);
  } else if (spec.quick_gelu) {
    hidden = (*up_)(input);
    hidden = hidden * sigmoid(hidden * 1.702);
  } else {
    hidden = project(*up_, input, spec.activation);
  }
  return join(x, dropped(hidden, spec.dropout), *down_, feed_forward_, spec.residual);
}

}  // namespace wick::models
