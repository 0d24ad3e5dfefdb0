#pragma once

#include <wick/nn/module.hpp>
#include <wick/ops.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/transformer/layer_factory.hpp"

namespace wick::models {

/// A module whose submodules take their names from a spec. A part with an empty name is not made,
/// and its pointer is null.
class Parts : public nn::Module {
 public:
  void members(nn::Members& member) override {
    for (auto& [name, module] : parts_) member(name, *module);
  }
  /// Whether it, or one of its own parts, has a forward hook.
  [[nodiscard]] bool is_watched() const {
    return has_forward_hooks() || std::ranges::any_of(parts_, [](const auto& part) {
             return part.second->has_forward_hooks();
           });
  }
  /// Whether it, or any module at any depth inside it, has a forward hook.
  [[nodiscard]] bool has_hooks_inside() const {
    return is_watched() || std::ranges::any_of(nested_, &Parts::has_hooks_inside);
  }

 protected:
  explicit Parts(LayerFactory factory) : make(std::move(factory)) {}

  template <class M>
  M* add(const std::string& name, std::unique_ptr<M> module) {
    M* part = module.get();
    parts_.emplace_back(name, std::move(module));
    if constexpr (std::derived_from<M, Parts>) nested_.push_back(part);
    return part;
  }
  nn::Linear* add_linear(const std::string& name, std::int64_t in, std::int64_t out, bool bias,
                         double factor = 1) {
    return name.empty() ? nullptr : add(name, make.linear(in, out, bias, factor));
  }
  nn::Layer* add_norm(const std::string& name, std::int64_t width) {
    return name.empty() ? nullptr : add(name, make.norm(width));
  }

  /// The probability that dropout drops with, which is 0 in eval mode.
  [[nodiscard]] double active(double p) const { return p > 0 && training() ? p : 0; }
  [[nodiscard]] Tensor dropped(const Tensor& x, double p) const {
    return active(p) > 0 ? dropout(x, {p, true, make.generator}) : x;
  }

  LayerFactory make;

 private:
  std::vector<std::pair<std::string, std::unique_ptr<nn::Module>>> parts_;
  /// Those of the parts that have parts of their own.
  std::vector<const Parts*> nested_;
};

/// Applies a layer, unless it is absent.
inline Tensor through(const nn::Layer* layer, const Tensor& x) {
  return layer != nullptr ? (*layer)(x) : x;
}

/// Applies an activation by itself, where no GEMM's epilogue can.
Tensor activated(const Tensor& x, Activation activation);

/// Computes `activation(layer(x))`, fused unless a hook must see the layer's own output.
inline Tensor project(const nn::Linear& layer, const Tensor& x, Activation activation) {
  return layer.has_forward_hooks() ? activated(layer(x), activation) : layer.fused(x, activation);
}

}  // namespace wick::models
