#include "ops/affine.hpp"

#include <cmath>

#include "base/for_models.hpp"
#include "ops/activation.hpp"
#include "ops/positions.hpp"

namespace wick::affine {
namespace {

kernel::Grid checked(Grid grid) {
  if (!has_8_bits(grid.dtype))
    fail(ErrorKind::DType, "levels must be uint8 or int8, not {}", grid.dtype);
  if (!(grid.scale > 0 && std::isfinite(grid.scale)))
    fail(ErrorKind::Value, "a scale must be positive and finite, not {}", grid.scale);
  if (grid.zero_point < integer_limit(grid.dtype, false) ||
      grid.zero_point > integer_limit(grid.dtype, true)) {
    fail(ErrorKind::Value, "the zero point {} does not fit in {}", grid.zero_point, grid.dtype);
  }
  return {grid.scale, grid.zero_point};
}

kernel::Grid checked(const Levels& x) {
  check_dtype(x.values, x.grid.dtype, "a quantized tensor, like its zero point,");
  return checked(x.grid);
}

kernel::Requantize requantizer(kernel::Grid from, const Requantization& to) {
  return {checked(to.grid), from, to.addend.values.defined() ? checked(to.addend) : kernel::Grid{},
          to.lowest, to.highest};
}

Tensor converted(const kernel::Requantize& kernel, const Tensor& x, DType dtype) {
  Tensor y = allocate_like(x, dtype);
  launch(kernel, {y}, {with_strides(detach(x), y.strides())});
  return y;
}

/// A contiguous vector with a value for each channel.
Tensor for_each_channel(const OptionalTensor& values, int64_t channels, DType dtype,
                        const char* name) {
  if (!values.defined()) return {};
  if (values.numel() != 1 && values.numel() != channels) {
    fail(ErrorKind::Shape, "{} must have 1 or {} values, but is {}", name, channels,
         values.shape());
  }
  if (values.numel() == channels && values.dtype() == dtype) return contiguous(values);
  return contiguous(expand(to(reshape(values, {values.numel()}), dtype), {channels}));
}

/// Runs a product whose result has this layout, with as much of the epilogue as its kernel can
/// take.
Tensor run_product(kernel::IntegerProduct product, const Levels& a, const Weights& b,
                   const ProductOptions& options, const Layout& layout, int64_t channels) {
  const DType dtype = options.result.dtype;
  checked({b.values.dtype()});
  product.a = checked(a);
  product.b_is_weight = b.are_stored;
  if (dtype != DType::Int32 && dtype != DType::Float32) product.y = checked(options.result);
  const Tensor residual = options.then ? options.then->addend.values : options.residual;
  const bool fuses = (!residual.defined() || (residual.shape() == layout.shape &&
                                              (options.then || residual.dtype() == dtype))) &&
                     (!options.then || options.then->grid.dtype == dtype);
  if (fuses) product.activation = epilogue_of(options.activation);
  if (fuses && options.then) product.then = requantizer(product.y, *options.then);

  const bool has_float_bias = options.bias.defined() && is_inexact(options.bias.dtype());
  Tensor y = allocate(layout.shape, layout.strides, dtype, a.values.device());
  launch(product, {y},
         {a.values, b.values,
          for_each_channel(b.zero_points, channels, DType::Int32, "the weight's zero point"),
          for_each_channel(options.bias, channels, has_float_bias ? DType::Float32 : DType::Int32,
                           "the bias"),
          fuses && residual.defined() ? with_strides(residual, layout.strides) : kNoTensor,
          for_each_channel(b.scales, channels, DType::Float32, "the weight's scale")});
  if (fuses) return y;
  if (options.then) return requantize({y, options.result}, *options.then);
  return activate(kNoTensor, y + residual, options.activation);
}

}  // namespace

WICK_FOR_MODELS Tensor quantize(const Tensor& x, Grid grid) {
  const Op op("quantize");
  check_dtype(x, DType::Float32, "the input");
  return converted({.y = checked(grid)}, x, grid.dtype);
}

WICK_FOR_MODELS Tensor dequantize(const Levels& x) {
  const Op op("dequantize");
  return converted({.x = checked(x)}, x.values, DType::Float32);
}

WICK_FOR_MODELS Tensor requantize(const Levels& x, const Requantization& to) {
  const Op op("requantize");
  const kernel::Requantize kernel = requantizer(checked(x), to);
  const Tensor& addend = to.addend.values;
  if (!addend.defined()) return converted(kernel, x.values, to.grid.dtype);
  const Shape shape = broadcast_shapes(x.values.shape(), addend.shape());
  const Shape strides = result_strides(shape, {x.values, addend});
  Tensor y = allocate(shape, strides, to.grid.dtype, addend.device());
  launch(kernel, {y},
         {with_strides(expand(x.values, shape), strides),
          with_strides(expand(addend, shape), strides)});
  return y;
}

WICK_FOR_MODELS Tensor matmul(const Levels& a, const Weights& b, const ProductOptions& options) {
  const Op op("integer_matmul");
  const NoGrad no_grad;
  if (a.values.dim() < 2 || b.values.dim() < 2 || a.values.size(-1) != b.values.size(-2))
    fail(ErrorKind::Shape, "cannot multiply {} by {}", a.values.shape(), b.values.shape());
  const int64_t columns = b.values.size(-1);
  const Shape batch = broadcast_shapes(leading(a.values, 2), leading(b.values, 2));
  const auto batched = [&](const Tensor& x) {
    return expand(x, with_sizes(batch, {x.size(-2), x.size(-1)}));
  };
  // Against one matrix, a whole batch is one GEMM.
  const bool is_one_gemm = b.values.dim() == 2;
  Weights right = b;
  if (!is_one_gemm) right.values = batched(b.values);
  const Shape shape = with_sizes(batch, {a.values.size(-2), columns});
  return run_product({}, {is_one_gemm ? as_rows(a.values) : batched(a.values), a.grid}, right,
                     options, {shape, contiguous_strides(shape)}, columns);
}

WICK_FOR_MODELS Tensor conv2d(const Levels& x, const Weights& weight,
                              const Convolution& convolution, const ProductOptions& options) {
  const Op op("integer_conv2d");
  const NoGrad no_grad;
  const Shape& sizes = weight.values.shape();
  const int64_t groups = convolution.groups;
  if (x.values.dim() != 4 || sizes.size() != 4 || groups < 1 || sizes[0] % groups != 0 ||
      weight.values.numel() == 0 || x.values.size(1) != checked_mul(sizes[1], groups)) {
    fail(ErrorKind::Shape, "the input {} does not suit the weight {} in {} groups",
         x.values.shape(), sizes, groups);
  }
  const auto window = [&](std::size_t axis) {
    return kernel::Window{sizes[axis + 2], convolution.stride[axis], convolution.padding[axis],
                          convolution.dilation[axis]};
  };
  const Shape shape = with_sizes({x.values.size(0), sizes[0]}, convolution.output_size);
  return run_product({.windows = std::array{window(0), window(1)}, .groups = groups},
                     {channels_last(x.values), x.grid}, weight, options,
                     {shape, channels_last_strides(shape)}, sizes[0]);
}

}  // namespace wick::affine
