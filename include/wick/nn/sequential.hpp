#pragma once

#include <wick/nn/module.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace wick::nn {

/// Runs layers in order, and names them "0", "1" and so on. It applies operator fusion: a `Linear`,
/// a convolution or a batch norm fuses with the activation that follows it. A batch norm also fuses
/// with a max pool after that, and at inference is folded into the convolution before it. A layer
/// that has a hook is never fused.
class WICK_API Sequential : public Layer {
 public:
  Sequential() = default;

  template <std::derived_from<Layer>... Layers>
  explicit Sequential(Layers&&... layers) {
    (push_back(std::forward<Layers>(layers)), ...);
  }

  template <std::derived_from<Layer> L>
  void push_back(L&& layer) {
    push_back(std::make_shared<L>(std::forward<L>(layer)));
  }
  /// Appends a layer by pointer, for one that is shared or whose concrete type is unknown.
  void push_back(std::shared_ptr<Layer> layer);

  [[nodiscard]] std::size_t size() const { return layers_.size(); }
  /// A negative position counts from the end.
  [[nodiscard]] Layer& operator[](std::int64_t position) { return layer_at(position); }
  [[nodiscard]] const Layer& operator[](std::int64_t position) const { return layer_at(position); }

  /// The layer at a position, which must be an `L`.
  template <std::derived_from<Layer> L>
  [[nodiscard]] L& at(std::int64_t position) {
    auto* layer = dynamic_cast<L*>(&layer_at(position));
    if (layer == nullptr) fail_kind(position);
    return *layer;
  }

  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& x) const override;

 private:
  [[nodiscard]] Layer& layer_at(std::int64_t position) const;
  [[noreturn]] static void fail_kind(std::int64_t position);

  std::vector<std::shared_ptr<Layer>> layers_;
};

}  // namespace wick::nn
