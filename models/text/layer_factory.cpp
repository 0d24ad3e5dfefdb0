#include "models/text/layer_factory.hpp"

#include <wick/nn/init.hpp>
#include <wick/ops.hpp>

#include "models/hub/without_weights.hpp"

namespace wick::models {
namespace {

using std::int64_t;

Tensor shape_only(const Shape& shape) {
  return empty_strided(shape, Shape::filled(std::ssize(shape), 0), {.device = Device::cpu()});
}

}  // namespace

LayerFactory LayerFactory::scaled(double factor) const { return {stddev_ * factor, generator_}; }

Tensor LayerFactory::drawn(const Shape& shape) const {
  if (building_without_weights()) return shape_only(shape).requires_grad_();
  const Tensor values = empty(shape);
  if (!nn::SkipInit::active()) nn::init::normal_(values, {.std = stddev_, .generator = generator_});
  return values.requires_grad_();
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): norms are made like other layers
Tensor LayerFactory::filled(int64_t width, double value) const {
  return (building_without_weights() ? shape_only({width}) : full({width}, value)).requires_grad_();
}

nn::Linear LayerFactory::linear(int64_t in, int64_t out, bool bias) const {
  nn::Linear layer(0, 0, {.bias = false});
  layer.weight = drawn({out, in});
  if (bias) layer.bias = filled(out, 0);
  return layer;
}

nn::Embedding LayerFactory::embedding(int64_t count, int64_t width,
                                      std::optional<int64_t> padding_idx) const {
  nn::Embedding layer(count, 0, {.padding_idx = padding_idx});
  layer.weight = drawn({count, width});
  if (padding_idx && !building_without_weights())
    nn::init::zeros_(layer.weight.detach()[*padding_idx]);
  return layer;
}

nn::LayerNorm LayerFactory::layer_norm(int64_t width, double eps) const {
  nn::LayerNorm layer(width, {.eps = eps, .elementwise_affine = false});
  layer.weight = filled(width, 1);
  layer.bias = filled(width, 0);
  return layer;
}

nn::RMSNorm LayerFactory::rms_norm(int64_t width, double eps) const {
  nn::RMSNorm layer(width, {.eps = eps, .elementwise_affine = false});
  layer.weight = filled(width, 1);
  return layer;
}

nn::Linear LayerFactory::head(const nn::Embedding& tokens, bool tied) const {
  nn::Linear layer(0, 0, {.bias = false});
  layer.weight = tied ? tokens.weight : drawn(tokens.weight.shape());
  return layer;
}

}  // namespace wick::models
