#include "models/transformer/layer_factory.hpp"

#include <wick/nn/init.hpp>
#include <wick/nn/normalization.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include "models/hub/without_weights.hpp"
#include "models/transformer/precision.hpp"

namespace wick::models {
namespace {

using std::int64_t;

Tensor shape_only(const Shape& shape) {
  return empty_strided(shape, Shape::filled(std::ssize(shape), 0), {.device = Device::cpu()});
}

/// Gemma's RMSNorm. It computes in float32, where adding 1 does not round a small weight away.
class OffsetRMSNorm : public nn::Layer {
 public:
  OffsetRMSNorm(Tensor weight, double eps) : weight_(std::move(weight)), eps_(eps) {}

  void members(nn::Members& member) override { member("weight", weight_); }
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    const nn::Running running(*this);
    const Tensor wide = at_least_float32(x);
    return rms_norm(wide, weight_.size(0), {weight_.to(wide.dtype()) + 1, eps_}).to(x.dtype());
  }

 private:
  Tensor weight_;
  double eps_;
};

/// `summary` shows a class's own name, so this one keeps that of its base.
class Embedding : public nn::Embedding {
 public:
  explicit Embedding(nn::Embedding&& layer) : nn::Embedding(std::move(layer)) {}

 private:
  void quantize_own(wick::detail::Quantizer& /*quantizer*/) override {}
};

}  // namespace

LayerFactory LayerFactory::of(const StackSpec& stack) const {
  LayerFactory copy = *this;
  copy.norms = stack.norm;
  copy.fan_in_fan_out = stack.fan_in_fan_out;
  return copy;
}

Tensor LayerFactory::drawn(const Shape& shape, double factor) const {
  if (building_without_weights()) return shape_only(shape).requires_grad_();
  const Tensor values = empty(shape, {dtype, device});
  if (!nn::SkipInit::active())
    nn::init::normal_(values, {.std = stddev * factor, .generator = generator});
  return values.requires_grad_();
}

Tensor LayerFactory::filled(const Shape& shape, double value) const {
  return (building_without_weights() ? shape_only(shape) : full(shape, value, {dtype, device}))
      .requires_grad_();
}

std::unique_ptr<nn::Linear> LayerFactory::linear(int64_t in, int64_t out, bool bias,
                                                 double factor) const {
  auto layer = std::make_unique<nn::Linear>(0, 0, nn::LinearOptions{.bias = false});
  layer->weight = drawn({out, in}, factor);
  layer->fan_in_fan_out = fan_in_fan_out;
  // Memory stays in the order [out, in], which decoding one token reads fastest.
  if (fan_in_fan_out) layer->weight = layer->weight.t().detach().requires_grad_();
  if (bias) layer->bias = filled({out}, 0);
  return layer;
}

std::unique_ptr<nn::Embedding> LayerFactory::embedding(int64_t count, int64_t width,
                                                       std::optional<int64_t> padding_idx,
                                                       const Tensor& shared) const {
  auto layer = std::make_unique<nn::Embedding>(count, 0, nn::EmbeddingOptions{padding_idx});
  layer->weight = shared.defined() ? shared : drawn({count, width});
  if (padding_idx && !building_without_weights())
    nn::init::zeros_(layer->weight.detach()[*padding_idx]);
  return layer;
}

std::unique_ptr<nn::Embedding> LayerFactory::table(int64_t count, int64_t width,
                                                   std::optional<int64_t> padding_idx) const {
  return std::make_unique<Embedding>(std::move(*embedding(count, width, padding_idx)));
}

std::unique_ptr<nn::Layer> LayerFactory::norm(int64_t width) const {
  if (norms.kind == NormKind::OffsetRms)
    return std::make_unique<OffsetRMSNorm>(filled({width}, 0), norms.eps);
  if (norms.kind == NormKind::Rms) {
    auto layer = std::make_unique<nn::RMSNorm>(width, nn::RMSNormOptions{norms.eps, false});
    layer->weight = filled({width}, 1);
    return layer;
  }
  auto layer = std::make_unique<nn::LayerNorm>(width, nn::LayerNormOptions{norms.eps, false});
  layer->weight = filled({width}, 1);
  if (norms.bias) layer->bias = filled({width}, 0);
  return layer;
}

}  // namespace wick::models
