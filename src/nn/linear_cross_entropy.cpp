#include <wick/nn/loss.hpp>

#include "nn/members_access.hpp"
#include "ops/dimensions.hpp"
#include "ops/require.hpp"

namespace wick::nn {

LinearCrossEntropyLoss::LinearCrossEntropyLoss(int64_t in_features, int64_t num_classes,
                                               const LinearCrossEntropyLossOptions& options)
    : linear(in_features, checked_mul(num_classes, options.out_features.numel()),
             {options.bias, options.device, options.dtype, options.generator}),
      logits_(with_sizes({num_classes}, options.out_features)),
      options_{.ignore_index = options.ignore_index,
               .reduction = options.reduction,
               .label_smoothing = options.label_smoothing,
               .batch_chunk_size = options.batch_chunk_size} {
  const Op op("LinearCrossEntropyLoss");
  check_probability(options.label_smoothing, "label_smoothing");
  if (!options.weight.defined()) return;
  check_shape(options.weight, {num_classes}, "the weight");
  // Detaching makes a new handle, so that `to` on the module does not move the caller's tensor.
  options_.weight = detach(options.weight);
}

void LinearCrossEntropyLoss::members(Members& member) {
  member.buffer("weight", options_.weight);
  member("linear", linear);
}

Tensor LinearCrossEntropyLoss::forward(const Tensor& x, const Tensor& target) const {
  const Running running(*this);
  if (linear.is_quantized() || linear.fan_in_fan_out || linear.adapter_ ||
      detail::MembersAccess::is_parametrized(linear)) {
    return cross_entropy(
        unflatten(linear(x), -1, logits_), target,
        {options_.weight, options_.ignore_index, options_.reduction, options_.label_smoothing});
  }
  LinearCrossEntropyOptions options = options_;
  if (linear.bias.defined()) options.linear_bias = unflatten(linear.bias, 0, logits_);
  return linear_cross_entropy(x, unflatten(linear.weight, 0, logits_), target, options);
}

}  // namespace wick::nn
