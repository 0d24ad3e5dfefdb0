#include <wick/nn/sequential.hpp>

#include <wick/nn/activation.hpp>
#include <wick/nn/convolution.hpp>
#include <wick/nn/linear.hpp>
#include <wick/nn/normalization.hpp>

#include <typeinfo>

#include "base/fail.hpp"

namespace wick::nn {
namespace {

/// The layer if it will do just what an `L` does: no subclass, and no hook to see its result.
template <class L>
const L* plain(const Layer& layer) {
  return typeid(layer) == typeid(L) && !layer.has_forward_hooks() ? static_cast<const L*>(&layer)
                                                                  : nullptr;
}

Activation activation_of(const Layer& layer) {
  if (plain<ReLU>(layer) != nullptr) return Activation::ReLU;
  if (plain<SiLU>(layer) != nullptr) return Activation::SiLU;
  if (plain<Tanh>(layer) != nullptr) return Activation::Tanh;
  if (plain<Sigmoid>(layer) != nullptr) return Activation::Sigmoid;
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

/// Both layers in one pass, or an undefined tensor if they do not fuse.
Tensor run_fused(const Layer& first, const Layer& second, const Tensor& x) {
  const Activation activation = activation_of(second);
  if (activation == Activation::None) return {};
  return fused_as<Linear, Conv2d, BatchNorm2d, Conv1d, BatchNorm1d, Conv3d, BatchNorm3d>(
      first, x, activation);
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
  for (std::size_t i = 0; i < layers_.size(); ++i) member(std::to_string(i), *layers_[i]);
}

Tensor Sequential::forward(const Tensor& x) const {
  Tensor y = x;
  for (std::size_t i = 0; i < layers_.size();) {
    Tensor fused = i + 1 < layers_.size() ? run_fused(*layers_[i], *layers_[i + 1], y) : Tensor();
    if (fused.defined()) {
      y = std::move(fused);
      i += 2;
    } else {
      y = (*layers_[i++])(y);
    }
  }
  return y;
}

}  // namespace wick::nn
