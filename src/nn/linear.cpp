#include <wick/nn/linear.hpp>

#include "nn/lora_adapter.hpp"
#include "nn/parameters.hpp"
#include "nn/quantizer.hpp"

namespace wick::nn {
namespace {

constexpr double kLargestInt8 = 127;

/// Weights are quantized in chunks of this many elements, to bound the temporary float memory.
constexpr int64_t kPieceElements = 1 << 20;

Tensor largest_along(const Tensor& x, int64_t dim) { return maximum(amax(x, dim), -amin(x, dim)); }

/// Casts scales to `dtype`, and replaces zeros with 1 to avoid division by zero.
Tensor as_scales(const Tensor& values, DType dtype) {
  const Tensor scales = to(values, dtype);
  return where(scales > 0, scales, 1);
}

}  // namespace

Linear::Linear(int64_t in_features, int64_t out_features, const LinearOptions& options) {
  const ParameterMaker make("Linear", options);
  weight = make.by_fan_in({out_features, in_features}, in_features);
  if (options.bias) bias = make.by_fan_in({out_features}, in_features);
}

void Linear::members(Members& member) {
  if (is_quantized()) {
    member.buffer(weight_name(format), weight);
  } else {
    member.parametrizable("weight", weight);
  }
  member("bias", bias);
  member.buffer("output_scale", output_scale);
  member.buffer("input_scale", input_scale);
  if (!adapter_) return;
  member(detail::LoraAdapter::kNameOfA, adapter_->a);
  member(detail::LoraAdapter::kNameOfB, adapter_->b);
}

int64_t Linear::in_features() const {
  return format ? columns_of(weight, *format) : weight.size(fan_in_fan_out ? 0 : 1);
}

int64_t Linear::out_features() const { return weight.size(fan_in_fan_out ? 1 : 0); }

Tensor Linear::fused(const Tensor& x, Activation activation, const OptionalTensor& residual) const {
  const Running running(*this);
  // An adapter's update joins the residual, so it goes through the product's own epilogue.
  const wick::LinearOptions options{
      bias, adapter_ ? adapter_->update(*this, x, residual) : residual, activation};
  if (format) return linear_blocks(x, weight, *format, options);
  if (!output_scale.defined()) {
    const Tensor matrix = effective("weight", weight);
    return fan_in_fan_out ? linear(x, t(matrix), options) : linear(x, matrix, options);
  }
  const Op op("linear_int8");
  // An input of the wrong shape or dtype is passed on unscaled, so that the op reports the error.
  const bool fits = x.dim() > 0 && x.size(-1) == weight.size(1) && is_floating_point(x.dtype());
  return linear_int8(fits ? x * input_scale : x, weight, output_scale, options);
}

void Linear::quantize_own(detail::Quantizer& quantizer) {
  if (is_quantized() || weight.numel() == 0) return;
  check_floating(weight, "a weight");
  if (quantizer.makes_blocks()) {
    format = quantizer.replace(weight, fan_in_fan_out);
    if (format) fan_in_fan_out = false;
    return;
  }
  // There are scales for input channels as well as output channels. Per-row scales alone would
  // worsen GPT-2's perplexity by 5%, because a few outlier activations multiply very small weights.
  const NoGrad no_grad;
  const Tensor matrix = fan_in_fan_out ? t(weight) : weight;
  const Tensor largest = largest_along(matrix, 0);
  if (!all(isfinite(largest)).item<bool>())
    fail(ErrorKind::Value, "a weight of {} has values that are not finite", weight.shape());
  const Tensor inputs = as_scales(largest, weight.dtype());
  const Tensor outputs = empty({matrix.size(0)}, {weight.dtype(), weight.device()});
  const Tensor bytes = empty(matrix.shape(), {DType::Int8, weight.device()});
  const int64_t piece = ceil_div(kPieceElements, matrix.size(1));
  for (int64_t row = 0; row < matrix.size(0); row += piece) {
    const auto rows_of = [&](const Tensor& x) {
      return narrow(x, 0, row, std::min(piece, x.size(0) - row));
    };
    const Tensor steps = widened(rows_of(matrix)) / inputs;
    const Tensor scales = as_scales(largest_along(steps, 1) / kLargestInt8, weight.dtype());
    round_(div_(steps, unsqueeze(scales, 1)));
    copy_(rows_of(bytes), clamp_(steps, -kLargestInt8, kLargestInt8));
    copy_(rows_of(outputs), scales);
  }
  fan_in_fan_out = false;
  weight = bytes;
  output_scale = outputs;
  input_scale = inputs;
}

}  // namespace wick::nn
