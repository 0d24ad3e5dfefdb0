// LoRA adapters.
#pragma once

#include <wick/generator.hpp>
#include <wick/nn/module.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wick::nn {

struct LoraOptions {
  /// The rank of each layer's update.
  std::int64_t r = 8;
  /// The update is multiplied by `lora_alpha / r`.
  double lora_alpha = 8;
  /// The probability of dropout on an adapter's input.
  double lora_dropout = 0;
  /// Rank-stabilised LoRA: the update is multiplied by `lora_alpha / sqrt(r)` instead.
  bool use_rslora = false;
  /// The layers to adapt, each by its dotted name or the last parts of it, such as `q_proj`. The
  /// default is every linear layer but `lm_head` and those in `modules_to_save`.
  std::vector<std::string> target_modules = {};
  /// Modules that train in full and are saved with the adapters, such as a new head. They are named
  /// as `target_modules` are.
  std::vector<std::string> modules_to_save = {};
  std::optional<Generator> generator = {};
};

/// Gives `Linear` layers the parameters `lora_A.weight` and `lora_B.weight`, and freezes all others
/// but those of `modules_to_save`. The outputs stay the same until it trains. If it throws, nothing
/// changes.
WICK_API void add_lora(Module& module, const LoraOptions& options = {});

/// Adds each adapter's update to its layer's weight, and removes the adapter. The layer gets a new
/// weight, so one that was tied to the old weight is unaffected. An int8 layer is an error.
WICK_API void merge_lora(Module& module);

/// Whether any layer has an adapter.
[[nodiscard]] WICK_API bool has_lora(const Module& module);

/// The state dict that the module would have after `merge_lora`. The module stays as it is. A
/// weight norm or a spectral norm is an error.
[[nodiscard]] WICK_API StateDict merged_state_dict(const Module& module);

}  // namespace wick::nn
