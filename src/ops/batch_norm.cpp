// Batch normalization. Its kernel can fuse the ReLU and the max pooling that follow it.
#include "ops/batch_norm.hpp"

#include "ops/activation.hpp"
#include "ops/channels.hpp"
#include "ops/max_pool.hpp"

namespace wick {
namespace {

struct SavedBatchNorm {
  const Tensor& x;
  const Tensor& weight;
  const Tensor& bias;
  const Tensor& mean;
  const Tensor& invstd;
  /// These two are defined only when max pooling is fused.
  const Tensor& positions;
  const Tensor& maxima;
};

/// Computes what the fused backward kernel does, from ops that can be differentiated again.
Gradients composed_batch_norm_gradients(const Tensor& grad, const SavedBatchNorm& saved,
                                        const kernel::BatchNorm& norm) {
  const Tensor x = to(saved.x, saved.mean.dtype());
  Shape others{0};
  for (int64_t dim = 2; dim < x.dim(); ++dim) others.push_back(dim);
  const Tensor centred = x - (norm.training ? mean(x, others, true) : by_channel(saved.mean, x));
  const Tensor invstd = norm.training ? rsqrt(mean(centred * centred, others, true) + norm.eps)
                                      : by_channel(saved.invstd, x);
  const Tensor x_hat = centred * invstd;
  Tensor dy = to(grad, x.dtype());
  if (norm.pooled)
    dy = max_pool_gradient(dy, saved.positions, x.shape(), {kernel::Pool::Kind::Max, norm.pooled});
  if (norm.relu) dy = where(scale_and_shift(x_hat, saved.weight, saved.bias) <= 0, 0, dy);
  const Tensor along = dy * x_hat;
  const Tensor across =
      norm.training ? dy - mean(dy, others, true) - x_hat * mean(along, others, true) : dy;
  return {scale_and_shift(across * invstd, saved.weight, {}), sum(along, others), sum(dy, others)};
}

Gradients fused_gradients(const Tensor& grad, bool for_input, const SavedBatchNorm& saved,
                          const kernel::BatchNorm& norm) {
  const bool reuses = !norm.pooled && is_private(grad) && grad.strides() == saved.x.strides();
  const Tensor dy = channels_last(grad);
  Gradients grads{{},
                  allocate_like(saved.mean, saved.mean.dtype()),
                  allocate_like(saved.mean, saved.mean.dtype())};
  if (for_input) grads[0] = reuses ? dy : allocate_like(saved.x, saved.x.dtype());
  launch(kernel::BatchNormGrad{norm.training, norm.relu, norm.pooled},
         {grads[0], grads[1], grads[2]},
         {saved.x, saved.weight, saved.bias, saved.mean, saved.invstd, dy, saved.positions,
          saved.maxima});
  return grads;
}

void check_statistics(const Tensor& x, const Tensor& running_mean, const Tensor& running_var,
                      const BatchNormOptions& options) {
  if (running_mean.defined() != running_var.defined() ||
      (!options.training && !running_mean.defined())) {
    fail(ErrorKind::Value,
         "running_mean and running_var go together, and only training can do without them");
  }
  if (is_recorded({running_mean, running_var}))
    fail(ErrorKind::Autograd, "the running statistics cannot require a gradient");
  if (options.training && x.numel() > 0 && x.numel() == x.size(1)) {
    fail(ErrorKind::Shape,
         "training needs more than one value for each channel, but the input is {}", x.shape());
  }
  if (!(options.eps >= 0)) fail(ErrorKind::Value, "eps cannot be {}", options.eps);
}

/// Runs batch norm. If `windows` are given, the kernel also max-pools its result to `shape`.
Tensor normalized(const Tensor& x, const OptionalTensor& running_mean,
                  const OptionalTensor& running_var, const BatchNormOptions& options,
                  const decltype(kernel::BatchNorm::pooled)& windows = {},
                  const Shape& shape = {}) {
  const Op op("batch_norm");
  // As in PyTorch, a tensor of shape [0] counts as an empty batch.
  if (x.shape() == Shape{0}) return clone(x);
  if (x.dim() < 2) fail(ErrorKind::Shape, "the input must be [N, C, ...], not {}", x.shape());
  check_floating(x, "the input");
  check_statistics(x, running_mean, running_var, options);
  const Tensor weight = channel_values(options.weight, x, "the weight");
  const Tensor bias = channel_values(options.bias, x, "the bias");
  const Tensor means = channel_values(running_mean, x, "running_mean");
  const Tensor variances = channel_values(running_var, x, "running_var");
  if (x.numel() == 0) return to(scale_and_shift(x, weight, bias), x.dtype(), {.copy = true});

  const kernel::BatchNorm norm{options.training, options.momentum, options.eps,
                               options.activation == Activation::ReLU, windows};
  const Tensor rows = channels_last(x);
  const Tensor y = windows ? allocate_images(shape, x) : allocate_like(rows, x.dtype());
  const bool keeps_maxima = windows && is_recorded({x, weight, bias});
  const Tensor positions = keeps_maxima ? allocate_like(y, DType::Int32) : Tensor();
  const Tensor maxima = keeps_maxima ? allocate_like(y, y.dtype()) : Tensor();
  const Tensor mean = allocate({x.size(1)}, accumulator_dtype(x.dtype()), x.device());
  const Tensor invstd = allocate_like(mean, mean.dtype());
  if (options.training && thread_state().recomputing) {
    launch(norm, {y, mean, invstd, kNoTensor, kNoTensor, positions, maxima}, {rows, weight, bias});
  } else if (options.training) {
    launch(norm, {y, mean, invstd, means, variances, positions, maxima}, {rows, weight, bias});
    if (!means.is_same(running_mean)) copy_(running_mean, means);
    if (!variances.is_same(running_var)) copy_(running_var, variances);
  } else {
    launch(norm, {y, mean, invstd, kNoTensor, kNoTensor, positions, maxima},
           {rows, weight, bias, means, variances});
  }
  record(y, {rows, weight, bias},
         save(rows, weight, norm.relu ? bias : kNoTensor, mean, invstd, positions, maxima),
         [norm](const Tensor& grad, const Needs& needs, const Tensor& x, const Tensor& weight,
                const Tensor& bias, const Tensor& mean, const Tensor& invstd,
                const Tensor& positions, const Tensor& maxima) {
           const SavedBatchNorm saved{x, weight, bias, mean, invstd, positions, maxima};
           return is_recorded({grad, x, weight}) ? composed_batch_norm_gradients(grad, saved, norm)
                                                 : fused_gradients(grad, needs[0], saved, norm);
         });
  return activate(kNoTensor, ordered_like(y, x), norm.relu ? Activation::None : options.activation);
}

}  // namespace

Tensor batch_norm(const Tensor& x, const OptionalTensor& running_mean,
                  const OptionalTensor& running_var, const BatchNormOptions& options) {
  return normalized(x, running_mean, running_var, options);
}

Tensor pooled_batch_norm(const Tensor& x, const OptionalTensor& running_mean,
                         const OptionalTensor& running_var, const BatchNormOptions& options,
                         const MaxPooling* pooling) {
  if (pooling == nullptr) return normalized(x, running_mean, running_var, options);
  const auto& [size, how] = *pooling;
  const Windows windows = pool_windows(2, size, how);
  const kernel::BatchNorm fused{.training = options.training,
                                .momentum = 0,
                                .eps = 0,
                                .relu = false,
                                .pooled = std::array{windows[0], windows[1]}};
  // Dilation is not fused because it can leave a window empty, and half floats are not because they
  // must be rounded before they are compared.
  if (x.dim() != 4 || x.numel() == 0 || x.size(2) * x.size(3) > INT32_MAX ||
      x.dtype() != DType::Float32 || windows[0].dilation != 1 || windows[1].dilation != 1 ||
      (options.activation != Activation::None && options.activation != Activation::ReLU) ||
      !device_runs(fused, x)) {
    return max_pool2d(normalized(x, running_mean, running_var, options), size, how);
  }
  return normalized(x, running_mean, running_var, options, fused.pooled,
                    windowed_shape(x.shape(), x.size(1), windows, how.ceil_mode));
}

}  // namespace wick
