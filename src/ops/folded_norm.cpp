#include "ops/folded_norm.hpp"

#include "base/for_models.hpp"
#include "ops/image_convolution.hpp"

namespace wick {

// The norm's scale is applied in the convolution's epilogue. Folding it into the weights would be
// no faster, and would need a copy of them that tracks changes to five tensors.
WICK_FOR_MODELS Tensor folded_conv2d(const Tensor& x, const Tensor& weight, ConvOptions conv,
                                     const Tensor& mean, const Tensor& variance,
                                     const BatchNormOptions& norm) {
  const auto fits = [&](const Tensor& values) {
    return values.defined() && values.dtype() == x.dtype() && values.device() == x.device() &&
           values.shape() == Shape{weight.size(0)};
  };
  const auto fits_if_any = [&](const Tensor& values) { return !values.defined() || fits(values); };
  if (x.dim() != 4 || x.dtype() != DType::Float32 || thread_state().autocasts() ||
      !device_runs(kernel::Conv{.pass = kernel::Conv::Pass::Forward, .windows = {}, .scaled = true},
                   x) ||
      !(norm.eps >= 0) ||
      is_recorded({x, weight, conv.bias, norm.weight, norm.bias, mean, variance, conv.residual}) ||
      !fits(mean) || !fits(variance) || !fits_if_any(norm.weight) || !fits_if_any(norm.bias) ||
      !fits_if_any(conv.bias)) {
    return {};
  }
  const Op op("conv2d");
  const Tensor scale = rsqrt(variance + norm.eps);
  if (norm.weight.defined()) mul_(scale, norm.weight);
  conv.bias = mul_(conv.bias.defined() ? conv.bias - mean : -mean, scale);
  if (norm.bias.defined()) add_(conv.bias, norm.bias);
  return scaled_conv2d(x, weight, scale, conv);
}

}  // namespace wick
