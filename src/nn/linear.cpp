#include <wick/nn/linear.hpp>

#include "nn/parameters.hpp"

namespace wick::nn {
namespace {

constexpr double kLargestInt8 = 127;

/// The weights that are held as floats at one time, beside the old ones.
constexpr int64_t kPieceElements = 1 << 20;

Tensor largest_along(const Tensor& x, int64_t dim) { return maximum(amax(x, dim), -amin(x, dim)); }

/// A scale of 0 could not be divided by.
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
  if (output_scale.defined()) {
    member.buffer("weight", weight);
  } else {
    member("weight", weight);
  }
  member("bias", bias);
  member.buffer("output_scale", output_scale);
  member.buffer("input_scale", input_scale);
}

Tensor Linear::fused(const Tensor& x, Activation activation, const OptionalTensor& residual) const {
  const Running running(*this);
  if (!output_scale.defined()) return linear(x, weight, {bias, residual, activation});
  const Op op("linear_int8");
  // An input that does not fit is left for the op to refuse.
  const bool fits = x.dim() > 0 && x.size(-1) == weight.size(1) && is_floating_point(x.dtype());
  return linear_int8(fits ? x * input_scale : x, weight, output_scale,
                     {bias, residual, activation});
}

// Scales by row alone would cost GPT-2 5% of its perplexity: a few inputs are far larger than the
// others, and meet weights that are far smaller.
void Linear::quantize_own() {
  if (output_scale.defined() || weight.numel() == 0) return;
  check_floating(weight, "a weight");
  const NoGrad no_grad;
  const Tensor largest = largest_along(weight, 0);
  if (!all(isfinite(largest)).item<bool>())
    fail(ErrorKind::Value, "a weight of {} has values that are not finite", weight.shape());
  const Tensor inputs = as_scales(largest, weight.dtype());
  const Tensor outputs = empty({weight.size(0)}, {weight.dtype(), weight.device()});
  const Tensor bytes = empty(weight.shape(), {DType::Int8, weight.device()});
  const int64_t piece = ceil_div(kPieceElements, weight.size(1));
  for (int64_t row = 0; row < weight.size(0); row += piece) {
    const auto rows_of = [&](const Tensor& x) {
      return narrow(x, 0, row, std::min(piece, x.size(0) - row));
    };
    const Tensor steps = widened(rows_of(weight)) / inputs;
    const Tensor scales = as_scales(largest_along(steps, 1) / kLargestInt8, weight.dtype());
    round_(div_(steps, unsqueeze(scales, 1)));
    copy_(rows_of(bytes), clamp_(steps, -kLargestInt8, kLargestInt8));
    copy_(rows_of(outputs), scales);
  }
  weight = bytes;
  output_scale = outputs;
  input_scale = inputs;
}

}  // namespace wick::nn
