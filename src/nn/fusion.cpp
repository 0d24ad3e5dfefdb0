#include "nn/fusion.hpp"

#include "nn/members_access.hpp"
#include "ops/activation.hpp"
#include "ops/folded_norm.hpp"

namespace wick::detail {

Tensor Fusion::normalize(const nn::BatchNormBase& norm, const Tensor& x, Activation activation,
                         const nn::MaxPool2d* pool) {
  const Op op("batch_norm");
  const nn::Running running(norm);
  constexpr std::array kShapes{"[N, C] or [N, C, L]", "[N, C, H, W]", "[N, C, D, H, W]"};
  if (x.dim() != norm.axes_ + 2 && (norm.axes_ != 1 || x.dim() != 2)) {
    fail(ErrorKind::Shape, "BatchNorm{}d takes {}, not {}", norm.axes_, kShapes[norm.axes_ - 1],
         x.shape());
  }
  const nn::BatchNormOptions& options = norm.options_;
  const bool measures = norm.training() || !norm.running_mean.defined();
  if (measures && options.eps <= 0) {
    fail(ErrorKind::Value, "eps must be positive for a batch's own statistics, not {}",
         options.eps);
  }
  const Uninterrupted statistics_and_count_agree;
  const Tensor& count = norm.num_batches_tracked;
  const bool counts = norm.training() && count.defined() && !thread_state().recomputing;
  const bool averages = counts && !options.momentum;
  // A cumulative average needs the batch count. Reading it would synchronise a GPU, so the batch
  // statistics go into temporaries, and the average is updated on the device below.
  const Tensor mean = averages ? zeros_like(norm.running_mean) : norm.running_mean;
  const Tensor variance = averages ? zeros_like(norm.running_var) : norm.running_var;
  std::optional<MaxPooling> pooling;
  if (pool != nullptr) pooling.emplace(MaxPooling{pool->kernel_size_, pool->options_});
  Tensor y = pooled_batch_norm(
      x, mean, variance,
      {norm.weight, norm.bias, measures, options.momentum.value_or(1), options.eps, activation},
      pooling ? &*pooling : nullptr);
  if (counts) add_(count, 1);
  if (averages && x.numel() > 0) {
    add_(norm.running_mean, (mean - norm.running_mean) / count);
    add_(norm.running_var, (variance - norm.running_var) / count);
  }
  return y;
}

Tensor Fusion::fold(const nn::Layer& first, const nn::Layer& second, const Tensor& x,
                    Activation activation, const OptionalTensor& residual) {
  const auto* conv = nn::plain<nn::Conv2d>(first);
  const auto* norm = nn::plain<nn::BatchNorm2d>(second);
  if (conv == nullptr || norm == nullptr || norm->training()) return {};
  const nn::ConvOptions& how = conv->options_;
  if (how.padding_mode != nn::PaddingMode::Zeros || MembersAccess::is_parametrized(*conv))
    return {};
  const nn::Running running_conv(*conv);
  const nn::Running running_norm(*norm);
  return folded_conv2d(x, conv->weight,
                       {conv->bias, how.stride, how.padding, how.dilation, how.groups, residual,
                        activation, how.same_padding},
                       norm->running_mean, norm->running_var,
                       {.weight = norm->weight, .bias = norm->bias, .eps = norm->options_.eps});
}

}  // namespace wick::detail

wick::Tensor wick::nn::ConvBase::fused(const Tensor& x, const BatchNormBase& norm,
                                       Activation activation,
                                       const OptionalTensor& residual) const {
  if (Tensor y = detail::Fusion::fold(*this, norm, x, activation, residual); y.defined()) return y;
  const Tensor sums = (*this)(x);
  if (!residual.defined() && plain<BatchNorm2d>(norm) != nullptr)
    return norm.fused(sums, activation);
  const Tensor y = norm(sums);
  const Op op("batch_norm");
  if (!residual.defined()) return activate(kNoTensor, y, activation);
  check_shape(residual, y.shape(), "the residual, like the result,");
  const Tensor total = y + residual;
  return activation == Activation::ReLU ? relu_(total) : activate(kNoTensor, total, activation);
}
