#include "models/text/parts.hpp"

#include <wick/nn/init.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <limits>

#include "base/fail.hpp"
#include "models/hub/without_weights.hpp"

namespace wick::models::parts {
namespace {

using std::int64_t;

Tensor without_memory(const Shape& shape) {
  return empty_strided(shape, Shape::filled(std::ssize(shape), 0), {.device = Device::cpu()});
}

}  // namespace

Maker Maker::scaled(double factor) const { return {deviation_ * factor, generator_}; }

Tensor Maker::drawn(const Shape& shape) const {
  if (building_without_weights()) return without_memory(shape).requires_grad_();
  const Tensor values = empty(shape);
  if (!nn::SkipInit::active())
    nn::init::normal_(values, {.std = deviation_, .generator = generator_});
  return values.requires_grad_();
}

Tensor Maker::filled(int64_t width, double value) const {
  return (building_without_weights() ? without_memory({width}) : full({width}, value))
      .requires_grad_();
}

nn::Linear Maker::linear(int64_t in, int64_t out, bool bias) const {
  nn::Linear layer(0, 0, {.bias = false});
  layer.weight = drawn({out, in});
  if (bias) layer.bias = filled(out, 0);
  return layer;
}

nn::Embedding Maker::embedding(int64_t count, int64_t width,
                               std::optional<int64_t> padding_idx) const {
  nn::Embedding layer(count, 0, {.padding_idx = padding_idx});
  layer.weight = drawn({count, width});
  if (padding_idx && !building_without_weights())
    nn::init::zeros_(layer.weight.detach()[*padding_idx]);
  return layer;
}

nn::LayerNorm Maker::layer_norm(int64_t width, double eps) const {
  nn::LayerNorm layer(width, {.eps = eps, .elementwise_affine = false});
  layer.weight = filled(width, 1);
  layer.bias = filled(width, 0);
  return layer;
}

nn::RMSNorm Maker::rms_norm(int64_t width, double eps) const {
  nn::RMSNorm layer(width, {.eps = eps, .elementwise_affine = false});
  layer.weight = filled(width, 1);
  return layer;
}

nn::Linear Maker::head(const nn::Embedding& tokens, bool tied) const {
  nn::Linear layer(0, 0, {.bias = false});
  layer.weight = tied ? tokens.weight : drawn(tokens.weight.shape());
  return layer;
}

Tensor split_heads(const Tensor& x, int64_t heads) {
  return x.unflatten(2, {heads, x.size(2) / heads}).transpose(1, 2);
}

Tensor merge_heads(const Tensor& x) { return x.transpose(1, 2).flatten(2); }

void check_ids(const Tensor& input_ids) {
  if (input_ids.dim() != 2 || input_ids.size(1) == 0) {
    fail(ErrorKind::Shape, "input_ids must be [batch, tokens], with at least one token, not {}",
         input_ids.shape());
  }
}

void check_each_token(const OptionalTensor& x, int64_t batch, int64_t tokens, const char* name) {
  if (x.defined() && x.shape() != Shape{batch, tokens} && x.shape() != Shape{1, tokens})
    fail(ErrorKind::Shape, "{} must be [{}, {}], not {}", name, batch, tokens, x.shape());
}

Tensor padding_bias(const OptionalTensor& attention_mask) {
  if (!attention_mask.defined()) return {};
  const Tensor hidden = attention_mask.unsqueeze(1).unsqueeze(1) == 0;
  return zeros_like(hidden, {DType::Float32})
      .masked_fill_(hidden, -std::numeric_limits<double>::infinity());
}

Tensor position_rows(const nn::Embedding& table, const OptionalTensor& position_ids, int64_t first,
                     int64_t count) {
  if (position_ids.defined()) return table(position_ids);
  if (first + count > table.weight.size(0)) {
    fail(ErrorKind::Shape, "there are {} tokens, but the model has positions for only {}",
         first + count, table.weight.size(0));
  }
  return table.weight.narrow(0, first, count);
}

Tensor widened(const Tensor& x) { return x.dtype() == DType::Float64 ? x : x.to(DType::Float32); }

}  // namespace wick::models::parts
