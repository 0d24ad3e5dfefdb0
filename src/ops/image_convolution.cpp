// A convolution, its input gradient and its weight gradient are all bilinear, and the gradients of
// each are the other two. So three kernel passes give derivatives of any order.
#include "ops/image_convolution.hpp"

#include "ops/activation.hpp"

namespace wick {
namespace {

using Pass = kernel::Conv::Pass;

struct Geometry {
  std::array<kernel::Window, 2> windows;
  int64_t groups;
  Shape input;
  Shape output;
  Layout weight;
};

Tensor launch_convolution(const Tensor& input, const Tensor& weight, const Geometry& geometry,
                          const ConvOptions& fused = {}, const OptionalTensor& scale = {});
Tensor weight_gradient(const Tensor& x, const Tensor& dy, const Geometry& geometry);

/// With a bias, this is a transposed convolution's whole forward pass.
Tensor input_gradient(const Tensor& dy, const Tensor& weight, const Geometry& geometry,
                      const OptionalTensor& bias = {}) {
  Tensor dx = allocate_images(geometry.input, dy);
  launch(kernel::Conv{Pass::InputGrad, geometry.windows, geometry.groups}, {dx},
         {channels_last(dy), weight, bias.defined() ? contiguous(bias) : bias});
  record(
      dx, {dy, weight, bias}, save(dy, weight),
      [geometry](const Tensor& grad, const Needs& needs, const Tensor& dy, const Tensor& weight) {
        return Gradients{needs[0] ? launch_convolution(grad, weight, geometry) : Tensor(),
                         needs[1] ? weight_gradient(grad, dy, geometry) : Tensor(),
                         needs[2] ? sum(grad, {0, 2, 3}) : Tensor()};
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
                            needs[1] ? launch_convolution(x, grad, geometry) : Tensor()};
         });
  return dweight;
}

Tensor launch_convolution(const Tensor& input, const Tensor& weight, const Geometry& geometry,
                          const ConvOptions& fused, const OptionalTensor& scale) {
  const Tensor x = channels_last(input);
  const Tensor bias = fused.bias.defined() ? contiguous(fused.bias) : Tensor();
  const Tensor residual = fused.residual.defined() ? channels_last(fused.residual) : Tensor();
  const Activation activation = fused.activation;
  Tensor y = allocate_images(geometry.output, x);
  launch(kernel::Conv{Pass::Forward, geometry.windows, geometry.groups, epilogue_of(activation),
                      scale.defined()},
         {y}, {x, weight, bias, residual, scale});
  record(y, {x, weight, bias, residual},
         save(for_gradient_of(weight, x), for_gradient_of(x, weight),
              activation != Activation::None ? y : kNoTensor),
         [geometry, activation](const Tensor& grad, const Needs& needs, const Tensor& x,
                                const Tensor& weight, const Tensor& y) {
           const Tensor dy = channels_last(incoming_gradient(grad, y, activation));
           return Gradients{needs[0] ? input_gradient(dy, weight, geometry) : Tensor(),
                            needs[1] ? weight_gradient(x, dy, geometry) : Tensor(),
                            needs[2] ? sum(dy, {0, 2, 3}) : Tensor(), dy};
         });
  return y;
}

Geometry geometry_of(const Shape& input, const Tensor& weight, const Windows& windows,
                     int64_t groups) {
  return {{windows[0], windows[1]},
          groups,
          input,
          windowed_shape(input, weight.size(0), windows, false),
          {weight.shape(), result_strides(weight.shape(), {weight})}};
}

}  // namespace

Tensor convolve_images(const Tensor& x, const Tensor& weight, const Windows& windows,
                       const ConvOptions& options, const OptionalTensor& scale) {
  const Geometry geometry = geometry_of(x.shape(), weight, windows, options.groups);
  if (can_fuse(options.activation, is_recorded({x, weight, options.bias, options.residual}))) {
    return launch_convolution(x, weight, geometry, options, scale);
  }
  return activate(
      kNoTensor,
      launch_convolution(x, weight, geometry, {.bias = options.bias, .residual = options.residual}),
      options.activation);
}

Tensor convolve_images_transposed(const Tensor& x, const Tensor& weight, const Windows& windows,
                                  int64_t groups, const Shape& shape, const OptionalTensor& bias) {
  const Geometry geometry = geometry_of(shape, weight, windows, groups);
  // An output padding of a stride or more adds windows that `x` has no values for, so `x` is
  // padded.
  const Shape extra{0, geometry.output[3] - x.size(3), 0, geometry.output[2] - x.size(2)};
  return input_gradient(geometry.output == x.shape() ? x : pad(x, extra), weight, geometry, bias);
}

}  // namespace wick
