#include <wick/nn/sequential.hpp>

#include <wick/nn/activation.hpp>
#include <wick/nn/convolution.hpp>
#include <wick/nn/linear.hpp>
#include <wick/nn/normalization.hpp>

#include <span>

#include "nn/fusion.hpp"
#include "nn/lora_adapter.hpp"
#include "nn/members_access.hpp"
#include "ops/activation.hpp"
#include "ops/product.hpp"

namespace wick::nn {
namespace {

Activation activation_of(const Layer& layer) {
  if (plain<ReLU>(layer) != nullptr) return Activation::ReLU;
  if (plain<SiLU>(layer) != nullptr) return Activation::SiLU;
  if (plain<Tanh>(layer) != nullptr) return Activation::Tanh;
  if (plain<Sigmoid>(layer) != nullptr) return Activation::Sigmoid;
  if (plain<ReLU6>(layer) != nullptr) return Activation::ReLU6;
  if (plain<Hardswish>(layer) != nullptr) return Activation::Hardswish;
  if (plain<Hardsigmoid>(layer) != nullptr) return Activation::Hardsigmoid;
  if (const auto* gelu = plain<GELU>(layer)) {
    return gelu->options().approximate == Approximate::Tanh ? Activation::GELUTanh
                                                            : Activation::GELU;
  }
  return Activation::None;
}

template <class L, class... Others>
Tensor fused_as(const Layer& layer, const Tensor& x, Activation activation) {
  if (const L* known = plain<L>(layer)) return known->fused(x, activation);
  if constexpr (sizeof...(Others) > 0) return fused_as<Others...>(layer, x, activation);
  return {};
}

/// The output of a fused group of layers, and the number of layers in the group.
struct Pass {
  Tensor result;
  std::size_t layers;
};

/// Runs the first layer, fused with as many of the following layers as possible.
Pass run_first(std::span<const std::shared_ptr<Layer>> layers, const Tensor& x) {
  const auto activation_at = [&](std::size_t i) {
    return i < layers.size() ? activation_of(*layers[i]) : Activation::None;
  };
  // While gradients are recorded, an activation that cannot fuse with the layer before it fuses
  // with a following `Linear` instead.
  const auto linear_taking_in = [&](std::size_t i) -> const Linear* {
    if (i + 1 >= layers.size() || can_fuse(activation_at(i), is_grad_enabled())) return nullptr;
    // Do not fuse if that would stop the `Linear` from fusing with the activation after it.
    const Activation next = activation_at(i + 2);
    if (next != Activation::None && can_fuse(next, true)) return nullptr;
    const auto* linear = plain<Linear>(*layers[i + 1]);
    if (linear == nullptr) return nullptr;
    const Running running(*linear);
    if (linear->fan_in_fan_out || detail::LoraAdapter::of(*linear)) return nullptr;
    if (detail::MembersAccess::is_parametrized(*linear)) return nullptr;
    return is_recorded({linear->weight}) ? linear : nullptr;
  };
  if (const Linear* linear = linear_taking_in(0)) {
    const Running running(*linear);
    return {activated_linear(x, activation_at(0), linear->weight, linear->bias), 2};
  }
  const Layer& first = *layers[0];
  if (linear_taking_in(1) != nullptr) return {first(x), 1};
  if (layers.size() > 1) {
    const Activation last = activation_at(2);
    if (Tensor y = detail::Fusion::fold(first, *layers[1], x, last, {}); y.defined())
      return {std::move(y), last == Activation::None ? 2U : 3U};
  }
  const Activation activation = activation_at(1);
  const std::size_t count = activation == Activation::None ? 1 : 2;
  const auto* norm = plain<BatchNorm2d>(first);
  if (const auto* pool =
          norm != nullptr && count < layers.size() ? plain<MaxPool2d>(*layers[count]) : nullptr)
    return {detail::Fusion::normalize(*norm, x, activation, pool), count + 1};
  if (activation != Activation::None) {
    Tensor y = fused_as<Linear, Conv2d, BatchNorm2d, Conv1d, BatchNorm1d, Conv3d, BatchNorm3d>(
        first, x, activation);
    if (y.defined()) return {std::move(y), 2};
  }
  return {first(x), 1};
}

}  // namespace

void Sequential::push_back(std::shared_ptr<Layer> layer) {
  if (!layer) fail(ErrorKind::Value, "Sequential: the layer is null");
  layers_.push_back(std::move(layer));
}

Layer& Sequential::layer_at(std::int64_t position) const {
  const std::int64_t count = std::ssize(layers_);
  if (position < -count || position >= count)
    fail(ErrorKind::Index, "Sequential: there is no layer {} among {}", position, count);
  return *layers_[position < 0 ? position + count : position];
}

void Sequential::fail_kind(std::int64_t position) {
  fail(ErrorKind::Value, "Sequential: layer {} is of another kind", position);
}

void Sequential::members(Members& member) {
  for (std::size_t i = 0; i < layers_.size(); ++i) member(std::to_string(i), layers_[i]);
}

Tensor Sequential::forward(const Tensor& x) const {
  Tensor y = x;
  for (std::span rest(layers_); !rest.empty();) {
    Pass pass = run_first(rest, y);
    y = std::move(pass.result);
    rest = rest.subspan(pass.layers);
  }
  return y;
}

}  // namespace wick::nn
