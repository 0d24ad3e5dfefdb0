// The LoRA adapter of one linear layer, which adds `scaling * dropout(x) · Aᵀ · Bᵀ` to its output.
#pragma once

#include <wick/nn/linear.hpp>

#include "nn/lora_plan.hpp"

namespace wick::detail {

struct LoraAdapter {
  static constexpr std::string_view kNameOfA = "lora_A.weight";
  static constexpr std::string_view kNameOfB = "lora_B.weight";

  /// Null if the layer has no adapter.
  static const std::shared_ptr<LoraAdapter>& of(const nn::Linear& layer) { return layer.adapter_; }
  static void set(nn::Linear& layer, std::shared_ptr<LoraAdapter> adapter) {
    layer.adapter_ = std::move(adapter);
  }

  /// Allocates A and B for a layer, and leaves them uninitialised. Beside a weight in half
  /// precision they are float32, in which small steps are not rounded away.
  LoraAdapter(const nn::Linear& layer, const nn::lora::Settings& settings);

  /// The adapter's share of the layer's output, plus the residual, in a dtype that the layer's
  /// product takes.
  [[nodiscard]] Tensor update(const nn::Linear& layer, const Tensor& x,
                              const OptionalTensor& residual) const;

  /// A new weight with which the layer alone gives what it now gives with the adapter.
  [[nodiscard]] Tensor merged_weight(const nn::Linear& layer) const;

  nn::lora::Settings settings;
  double scaling;
  /// A is [r, in] and B is [out, r], whichever way the layer's weight lies.
  Tensor a;
  Tensor b;
  std::optional<Generator> generator;
  /// The plan that made this adapter and its siblings. The layers keep it because a Go model has no
  /// lasting module of its own.
  std::shared_ptr<const nn::lora::Plan> plan;
};

}  // namespace wick::detail
