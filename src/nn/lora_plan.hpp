// A module's LoRA adapters as plain data. `add_lora` makes a plan from its options, and the models
// library makes one from PEFT's files, or writes one to them.
#pragma once

#include <wick/generator.hpp>
#include <wick/nn/module.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::nn::lora {

/// The settings of one layer's adapter, which mean what they do in `LoraOptions`.
struct Settings {
  std::int64_t r;
  double alpha;
  double dropout;
  bool use_rslora;
};

struct Target {
  /// The layer's dotted name.
  std::string name;
  Settings settings;
};

struct Plan {
  std::vector<Target> targets;
  std::vector<std::string> modules_to_save;
  /// The names of the frozen tensors that came with the adapters, such as a retrained embedding.
  std::vector<std::string> base_tensors = {};
};

struct Submodule {
  std::string name;
  bool is_linear;
  bool fan_in_fan_out;
};

/// The module, whose name is empty, and its descendants. A shared one has only its first name.
std::vector<Submodule> submodules(const Module& module);

/// Whether a dotted name is one of `suffixes`, or ends in a dot and one of them.
bool has_suffix(std::string_view name, std::span<const std::string> suffixes);

/// Whether a tensor belongs to a module whose name has one of the suffixes.
bool is_inside(std::string_view tensor, std::span<const std::string> suffixes);

/// Gives the module the adapters of a plan, with their `tensors` and those of the modules to save,
/// under the state dict's names. Any others replace the model's own. If it throws, nothing changes.
void restore(Module& module, Plan plan, const StateDict& tensors);

struct Snapshot {
  Plan plan;
  StateDict tensors;
};

/// What `restore` needs to bring back the module's adapters. It is an error if there are none.
Snapshot snapshot(const Module& module);

}  // namespace wick::nn::lora
