#include "models/text/causal_pass.hpp"

#include <wick/ops.hpp>

#include "base/fail.hpp"
#include "models/text/precision.hpp"
#include "models/text/sublayers.hpp"
#include "models/text/token_inputs.hpp"

namespace wick::detail {

using models::at_least_float32;
using models::check_each_token;
using models::dropout_rate;
using models::padding_bias;
using std::int64_t;

CausalPass::CausalPass(const Tensor& input_ids, const models::CausalLMInputs& inputs)
    : cache_(inputs.cache),
      past_(cache_ != nullptr ? cache_->length() : 0),
      total_(past_ + input_ids.size(1)),
      position_ids_(inputs.position_ids) {
  check_each_token(position_ids_, input_ids.size(0), input_ids.size(1), "position_ids");
  check_each_token(inputs.attention_mask, input_ids.size(0), total_, "attention_mask");
  padding_bias_ = padding_bias(inputs.attention_mask);
  if (cache_ != nullptr && past_ == 0) cache_->layers_.clear();
}

Tensor CausalPass::append_to_cache(int64_t layer, const Tensor& key, const Tensor& value) const {
  // The capacity grows by half each time, so that all the growing copies each token about twice.
  const auto allocate_cache = [&] {
    return empty({2, key.size(0), key.size(1), total_ + total_ / 2 + 32, key.size(3)},
                 {key.dtype(), key.device()});
  };
  std::vector<Tensor>& layers = cache_->layers_;
  if (past_ == 0) layers.push_back(allocate_cache());
  if (layer >= std::ssize(layers))
    fail(ErrorKind::Value, "the cache is of another model, which has {} layers", layers.size());

  Tensor& kv = layers[layer];
  if (kv.size(1) != key.size(0)) {
    fail(ErrorKind::Shape, "the cache is of a batch of {}, not {}", kv.size(1), key.size(0));
  }
  if (kv.size(2) != key.size(1) || kv.size(4) != key.size(3) || kv.dtype() != key.dtype() ||
      kv.device() != key.device()) {
    fail(ErrorKind::Value, "the cache is of another model, dtype or device");
  }
  if (kv.size(3) < total_) {
    const Tensor larger = allocate_cache();
    larger.narrow(3, 0, past_).copy_(kv.narrow(3, 0, past_));
    kv = larger;
  }
  const Tensor fresh = kv.narrow(3, past_, total_ - past_);
  fresh[0].copy_(key);
  fresh[1].copy_(value);
  return kv.narrow(3, 0, total_);
}

Tensor CausalPass::attend(const Layer& layer, const Tensor& query, const Tensor& key,
                          const Tensor& value) const {
  const AttentionOptions options{.attn_mask = padding_bias_,
                                 .dropout_p = dropout_rate(layer.dropout),
                                 .is_causal = true,
                                 .scale = layer.scale,
                                 .enable_gqa = true,
                                 .causal_variant = CausalVariant::LowerRight,
                                 .generator = layer.dropout.options().generator};
  const auto attend_to = [&](const Tensor& keys, const Tensor& values) {
    return scaled_dot_product_attention(at_least_float32(query), keys, values, options)
        .to(value.dtype());
  };
  if (cache_ == nullptr) return attend_to(at_least_float32(key), at_least_float32(value));
  const Tensor kv = append_to_cache(layer.index, at_least_float32(key), value);
  return attend_to(kv[0], kv[1]);
}

void CausalPass::finish() const {
  if (cache_ != nullptr) cache_->length_ = total_;
}

}  // namespace wick::detail
