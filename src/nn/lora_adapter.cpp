#include "nn/lora_adapter.hpp"

#include <cmath>

#include "nn/parameters.hpp"
#include "ops/require.hpp"
#include "ops/values.hpp"

namespace wick::detail {
namespace {

/// The dtype of a layer's outputs, outside autocast.
DType working_dtype_of(const nn::Linear& layer) {
  if (layer.format) return DType::Float32;
  return (layer.output_scale.defined() ? layer.output_scale : layer.weight).dtype();
}

}  // namespace

LoraAdapter::LoraAdapter(const nn::Linear& layer, const nn::lora::Settings& settings)
    : settings(settings),
      scaling(settings.alpha /
              (settings.use_rslora ? std::sqrt(settings.r) : static_cast<double>(settings.r))) {
  nn::check_positive(settings.r, "r");
  if (!std::isfinite(settings.alpha))
    fail(ErrorKind::Value, "lora_alpha must be finite, not {}", settings.alpha);
  check_probability(settings.dropout, "lora_dropout");
  const DType dtype = working_dtype_of(layer);
  if (!is_floating_point(dtype))
    fail(ErrorKind::DType, "a layer of {} cannot have an adapter: it must be floating", dtype);
  const TensorOptions kind{accumulator_dtype(dtype), layer.weight.device()};
  a = empty({settings.r, layer.in_features()}, kind);
  b = empty({layer.out_features(), settings.r}, kind);
}

Tensor LoraAdapter::update(const nn::Linear& layer, const Tensor& x,
                           const OptionalTensor& residual) const {
  Tensor input = to(x, a.dtype());
  if (settings.dropout != 0)
    input = dropout(input, {settings.dropout, layer.training(), generator});
  // The scaling goes where there are only r features.
  const Tensor sum = linear(linear(input, a) * scaling, b,
                            {.residual = residual.defined() ? to(residual, b.dtype()) : residual});
  // Autocast, which has chosen the sum's dtype, also casts the layer's product unless it is
  // quantized.
  const bool is_autocast = sum.dtype() != b.dtype() && !layer.is_quantized();
  return is_autocast ? sum : to(sum, working_dtype_of(layer));
}

Tensor LoraAdapter::merged_weight(const nn::Linear& layer) const {
  const NoGrad no_grad;
  const Override no_autocast(thread_state().autocast, {});
  const Tensor& weight = layer.weight;
  // The sum is formed in float32 or wider, so a weight in half precision is rounded only once.
  const Tensor product = matmul(widened(b) * scaling, widened(a));
  const Tensor sum = add_(layer.fan_in_fan_out ? t(product) : product, weight);
  check_values_fit(sum, weight.dtype());
  return copy_(empty_like(weight), sum);
}

}  // namespace wick::detail
