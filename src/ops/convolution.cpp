// A convolution and its two gradients are all bilinear, and each one's gradients are the other two.
#include "ops/activation.hpp"
#include "ops/window.hpp"

namespace wick {
namespace {

using Pass = kernel::Conv::Pass;

struct Geometry {
  Windows windows;
  int64_t groups;
  Shape input;
  Shape output;
  Layout weight;
};

Tensor convolve(const Tensor& input, const Tensor& weight, const Geometry& geometry,
                const ConvOptions& fused = {});
Tensor weight_gradient(const Tensor& x, const Tensor& dy, const Geometry& geometry);

Tensor input_gradient(const Tensor& dy, const Tensor& weight, const Geometry& geometry) {
  Tensor dx = allocate_images(geometry.input, dy);
  launch(kernel::Conv{Pass::InputGrad, geometry.windows, geometry.groups}, {dx},
         {channels_last(dy), weight});
  record(
      dx, {dy, weight}, save(dy, weight),
      [geometry](const Tensor& grad, const Needs& needs, const Tensor& dy, const Tensor& weight) {
        return Gradients{needs[0] ? convolve(grad, weight, geometry) : Tensor(),
                         needs[1] ? weight_gradient(grad, dy, geometry) : Tensor()};
      });
  return dx;
}

Tensor weight_gradient(const Tensor& x, const Tensor& dy, const Geometry& geometry) {
  Tensor dweight = allocate(geometry.weight.shape, geometry.weight.strides, x.dtype(), x.device());
  if (x.numel() == 0) {
    zero_(dweight);
  } else {
    launch(kernel::Conv{Pass::WeightGrad, geometry.windows, geometry.groups}, {dweight},
           {channels_last(x), channels_last(dy)});
  }
  record(dweight, {x, dy}, save(x, dy),
         [geometry](const Tensor& grad, const Needs& needs, const Tensor& x, const Tensor& dy) {
           return Gradients{needs[0] ? input_gradient(dy, grad, geometry) : Tensor(),
                            needs[1] ? convolve(x, grad, geometry) : Tensor()};
         });
  return dweight;
}

Tensor convolve(const Tensor& input, const Tensor& weight, const Geometry& geometry,
                const ConvOptions& fused) {
  const Tensor x = channels_last(input);
  const Tensor bias = fused.bias.defined() ? contiguous(fused.bias) : Tensor();
  const Tensor residual = fused.residual.defined() ? channels_last(fused.residual) : Tensor();
  const Activation activation = fused.activation;
  Tensor y = allocate_images(geometry.output, x);
  launch(kernel::Conv{Pass::Forward, geometry.windows, geometry.groups, epilogue_of(activation)},
         {y}, {x, weight, bias, residual});
  record(y, {x, weight, bias, residual},
         save(for_gradient_of(weight, x), for_gradient_of(x, weight),
              activation != Activation::None ? y : kNoTensor),
         [geometry, activation](const Tensor& grad, const Needs& needs, const Tensor& x,
                                const Tensor& weight, const Tensor& y) {
           const Tensor dy = activation_gradient(channels_last(grad), y, activation);
           return Gradients{needs[0] ? input_gradient(dy, weight, geometry) : Tensor(),
                            needs[1] ? weight_gradient(x, dy, geometry) : Tensor(),
                            needs[2] ? sum(dy, {0, 2, 3}) : Tensor(), dy};
         });
  return y;
}

Geometry checked_geometry(const Tensor& x, const Tensor& weight, const ConvOptions& options) {
  if (weight.dim() != 4 || weight.numel() == 0) {
    fail(ErrorKind::Shape,
         "the weight must be [out, in / groups, kH, kW] with no size of 0, not {}", weight.shape());
  }
  const int64_t groups = options.groups;
  const int64_t outputs = weight.size(0);
  if (groups < 1 || outputs % groups != 0) {
    fail(ErrorKind::Value, "{} output channels cannot be cut into {} groups", outputs, groups);
  }
  if (x.size(1) != weight.size(1) * groups) {
    fail(ErrorKind::Shape,
         "the input {} has {} channels, but the weight {} with groups = {} takes {}", x.shape(),
         x.size(1), weight.shape(), groups, weight.size(1) * groups);
  }
  check_dtype(x, weight.dtype(), "the input, like the weight,");
  const Windows windows = windows_of({weight.size(2), weight.size(3)}, options.stride,
                                     options.padding, options.dilation);
  const Shape shape = windowed_shape(x, outputs, windows, false);
  if (options.bias.defined()) {
    check_dtype(options.bias, weight.dtype(), "the bias, like the weight,");
    check_shape(options.bias, {outputs}, "the bias");
  }
  if (options.residual.defined()) {
    check_dtype(options.residual, weight.dtype(), "the residual, like the weight,");
    check_shape(options.residual, shape, "the residual, like the result,");
  }
  return {windows,
          groups,
          x.shape(),
          shape,
          {weight.shape(), result_strides(weight.shape(), {weight})}};
}

}  // namespace

Tensor conv2d(const Tensor& x, const Tensor& weight, const ConvOptions& options) {
  const Op op("conv2d");
  WICK_AUTOCAST(conv2d, x, weight, options);
  check_images(x);
  ConvOptions inner = options;
  if (x.dim() == 3) {
    if (inner.residual.defined()) inner.residual = unsqueeze(inner.residual, 0);
    return squeeze(conv2d(unsqueeze(x, 0), weight, inner), 0);
  }
  const Geometry geometry = checked_geometry(x, weight, options);
  if (can_fuse(options.activation, is_recorded({x, weight, options.bias, options.residual}))) {
    return convolve(x, weight, geometry, options);
  }
  inner.activation = Activation::None;
  return activate(kNoTensor, convolve(x, weight, geometry, inner), options.activation);
}

}  // namespace wick
