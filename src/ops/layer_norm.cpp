// Layer and RMS normalization, along the last dimensions.
#include "ops/layer_norm.hpp"

#include "ops/channels.hpp"

namespace wick {
namespace {

using kernel::LayerNorm;

/// Checks `shape` against `x`, and returns the first of the dimensions that are normalized.
int64_t first_normalized(const Tensor& x, const Shape& shape) {
  const int64_t first = x.dim() - std::ssize(shape);
  if (shape.empty() || first < 0 || Shape(Sizes(x.shape()).subspan(first)) != shape) {
    fail(ErrorKind::Shape, "normalized_shape must be the last sizes of the input {}, not {}",
         x.shape(), shape);
  }
  return first;
}

Tensor row_values(const OptionalTensor& values, const Tensor& x, const Shape& shape,
                  const char* name) {
  if (!values.defined()) return {};
  check_shape(values, shape, name);
  check_parameter_dtype(values, x, name);
  return contiguous(values.dim() == 1 ? values : flatten(values));
}

Tensor over_last_dims(const Tensor& x, const Shape& shape, const OptionalTensor& weight,
                      const OptionalTensor& bias, const LayerNorm& norm) {
  check_floating(x, "the input");
  const int64_t first = first_normalized(x, shape);
  const Tensor scales = row_values(weight, x, shape, "the weight");
  const Tensor shifts = row_values(bias, x, shape, "the bias");
  if (shape.size() == 1) return normalized_rows(x, scales, shifts, norm);
  return view(normalized_rows(flatten(x, first), scales, shifts, norm), x.shape());
}

}  // namespace

Gradients composed_layer_norm_gradients(const Tensor& grad, const Tensor& input,
                                        const OptionalTensor& weight, const LayerNorm& norm) {
  const Tensor x = widened(input);
  const Tensor centred = norm.centred ? x - mean(x, -1, true) : x;
  const Tensor invstd = rsqrt(mean(centred * centred, -1, true) + norm.eps);
  const Tensor x_hat = centred * invstd;
  const Tensor dy = widened(grad);
  const Tensor weighted = weight.defined() ? dy * weight : dy;
  const Tensor across = weighted - x_hat * mean(weighted * x_hat, -1, true);
  return {(norm.centred ? across - mean(weighted, -1, true) : across) * invstd, dy * x_hat, dy};
}

Tensor normalized_rows(const Tensor& input, const OptionalTensor& weight,
                       const OptionalTensor& bias, const LayerNorm& norm) {
  const Tensor x = contiguous(input);
  Tensor y = allocate(x.shape(), x.dtype(), x.device());
  const DType wide = accumulator_dtype(x.dtype());
  const bool recorded = is_recorded({x, weight, bias});
  const Shape rows{x.numel() / std::max<int64_t>(x.size(-1), 1)};
  const Tensor mean = recorded ? allocate(rows, wide, x.device()) : Tensor();
  const Tensor invstd = recorded ? allocate(rows, wide, x.device()) : Tensor();
  launch(norm, {y, mean, invstd}, {x, weight, bias});
  record(y, {x, weight, bias}, save(x, weight, mean, invstd),
         [norm](const Tensor& grad, const Needs& needs, const Tensor& x, const Tensor& weight,
                const Tensor& mean, const Tensor& invstd) {
           if (is_recorded({grad, x, weight}) || x.numel() == 0)
             return composed_layer_norm_gradients(grad, x, weight, norm);
           Gradients grads{allocate(x.shape(), x.dtype(), x.device()), {}, {}};
           for (int i = 1; i < 3 && (needs[1] || needs[2]); ++i)
             grads[i] = allocate({x.size(-1)}, mean.dtype(), x.device());
           launch(kernel::LayerNormGrad{norm.centred}, {grads[0], grads[1], grads[2]},
                  {x, weight, mean, invstd, contiguous(grad)});
           return grads;
         });
  return y;
}

Tensor layer_norm(const Tensor& x, const Ints& normalized_shape, const LayerNormOptions& options) {
  const Op op("layer_norm");
  WICK_AUTOCAST(layer_norm, x, normalized_shape, options);
  return over_last_dims(x, normalized_shape, options.weight, options.bias, {options.eps, true});
}

Tensor rms_norm(const Tensor& x, const Ints& normalized_shape, const RmsNormOptions& options) {
  const Op op("rms_norm");
  WICK_AUTOCAST(rms_norm, x, normalized_shape, options);
  const bool precise = real_dtype(x.dtype()) == DType::Float64;
  const double eps = options.eps.value_or(precise ? 0x1p-52 : 0x1p-23);
  if (!is_complex(x.dtype()))
    return over_last_dims(x, normalized_shape, options.weight, {}, {eps, false});
  const Tensor rows = flatten(widened(x), first_normalized(x, normalized_shape));
  const Tensor weight = row_values(options.weight, x, normalized_shape, "the weight");
  const Tensor x_hat = rows * rsqrt(mean(rows * rows, -1, true) + eps);
  return to(reshape(weight.defined() ? x_hat * weight : x_hat, x.shape()), x.dtype());
}

}  // namespace wick
