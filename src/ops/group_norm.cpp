// Group and instance normalization, whose statistics come from some channels of one sample.
#include "ops/channels.hpp"
#include "ops/layer_norm.hpp"

namespace wick {
namespace {

/// Reshapes [N, C, ...] to [N, groups, the rest].
Tensor as_groups(const Tensor& x, int64_t groups) {
  return flatten(unflatten(x, 1, {groups, x.size(1) / groups}), 2);
}

/// A layer norm of each group, for the devices that lack the kernel.
Tensor composed_group_norm(const Tensor& x, int64_t groups, const OptionalTensor& weight,
                           const OptionalTensor& bias, double eps) {
  const Tensor x_hat =
      view(normalized_rows(as_groups(widened(x), groups), {}, {}, {eps, true}), x.shape());
  return to(scale_and_shift(x_hat, weight, bias), x.dtype());
}

/// Computes what the fused backward kernel does, from ops that can be differentiated again.
Gradients composed_group_norm_gradients(const Tensor& grad, const Tensor& x, int64_t groups,
                                        const OptionalTensor& weight, double eps) {
  const Tensor dy = widened(grad);
  const auto by_sample = [](const Tensor& terms) {
    return sum(flatten(unsqueeze(terms, -1), 2), 2);
  };
  const Tensor dx = composed_layer_norm_gradients(
      as_groups(scale_and_shift(dy, weight, {}), groups), as_groups(x, groups), {}, {eps, true})[0];
  return {reshape(dx, x.shape()),
          by_sample(dy * composed_group_norm(widened(x), groups, {}, {}, eps)), by_sample(dy)};
}

/// Views a dense tensor as the kernel takes it, [N, C, positions].
Tensor as_positions(const Tensor& x) { return view(detach(x), {x.size(0), x.size(1), -1}); }

Tensor fused_group_norm(const Tensor& input, int64_t groups, const OptionalTensor& weight,
                        const OptionalTensor& bias, double eps) {
  const bool has_channels_last = has_strides(input, channels_last_strides(input.shape()));
  const Tensor x = has_channels_last ? input : contiguous(input);
  Tensor y = allocate_like(x, x.dtype());
  const Tensor mean = allocate({x.size(0), groups}, accumulator_dtype(x.dtype()), x.device());
  const Tensor invstd = allocate_like(mean, mean.dtype());
  launch(kernel::GroupNorm{eps}, {as_positions(y), mean, invstd}, {as_positions(x), weight, bias});
  record(y, {x, weight, bias}, save(x, weight, mean, invstd),
         [eps](const Tensor& grad, const Needs& /*needs*/, const Tensor& x, const Tensor& weight,
               const Tensor& mean, const Tensor& invstd) {
           if (is_recorded({grad, x, weight}))
             return composed_group_norm_gradients(grad, x, mean.size(1), weight, eps);
           const Shape by_sample = leading(x, x.dim() - 2);
           const bool reuses = is_private(grad) && has_strides(grad, x.strides());
           Gradients grads{reuses ? grad : allocate_like(x, x.dtype()),
                           allocate(by_sample, mean.dtype(), x.device()),
                           allocate(by_sample, mean.dtype(), x.device())};
           launch(kernel::GroupNorm{.eps = eps, .backward = true},
                  {as_positions(grads[0]), grads[1], grads[2]},
                  {as_positions(x), weight, mean, invstd,
                   as_positions(with_strides(grad, x.strides()))});
           return grads;
         });
  return y;
}

void update_running_statistics(const Tensor& x, const InstanceNormOptions& options) {
  const NoGrad no_grad;
  const auto [variances, means] = var_mean(flatten(widened(x), 2), 2);
  for (const auto& [running, own] :
       {std::pair(options.running_mean, means), std::pair(options.running_var, variances)}) {
    if (running.defined())
      copy_(running, lerp(to(running, own.dtype()), mean(own, 0), options.momentum));
  }
}

}  // namespace

Tensor group_norm(const Tensor& x, int64_t num_groups, const GroupNormOptions& options) {
  const Op op("group_norm");
  WICK_AUTOCAST(group_norm, x, num_groups, options);
  if (x.dim() < 2) fail(ErrorKind::Shape, "the input must be [N, C, ...], not {}", x.shape());
  check_floating(x, "the input");
  if (num_groups < 1 || x.size(1) % num_groups != 0) {
    fail(ErrorKind::Value, "{} channels cannot be cut into {} groups", x.size(1), num_groups);
  }
  const Tensor weight = channel_values(options.weight, x, "the weight");
  const Tensor bias = channel_values(options.bias, x, "the bias");
  const bool fuses = x.numel() > 0 && device_runs(kernel::GroupNorm{}, x);
  return ordered_like(
      (fuses ? fused_group_norm : composed_group_norm)(x, num_groups, weight, bias, options.eps),
      x);
}

Tensor instance_norm(const Tensor& x, const InstanceNormOptions& options) {
  const Op op("instance_norm");
  if (!options.use_input_stats) {
    return batch_norm(x, options.running_mean, options.running_var,
                      {.weight = options.weight, .bias = options.bias, .eps = options.eps});
  }
  if (x.dim() < 3 || Shape(Sizes(x.shape()).subspan(2)).numel() == 1) {
    fail(ErrorKind::Shape,
         "the input must be [N, C, ...] with more than one value for each channel, not {}",
         x.shape());
  }
  const bool tracks = channel_values(options.running_mean, x, "running_mean").defined();
  if (tracks != channel_values(options.running_var, x, "running_var").defined()) {
    fail(ErrorKind::Value, "running_mean and running_var go together");
  }
  Tensor y =
      group_norm(x, std::max<int64_t>(x.size(1), 1), {options.weight, options.bias, options.eps});
  if (tracks && x.numel() > 0 && !thread_state().recomputing) update_running_statistics(x, options);
  return y;
}

}  // namespace wick
