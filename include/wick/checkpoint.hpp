// Saves and restores all the state that resuming a training run needs, in one file.
#pragma once

#include <wick/generator.hpp>
#include <wick/grad_scaler.hpp>
#include <wick/nn/module.hpp>
#include <wick/state_dict.hpp>

#include <concepts>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace wick {

namespace detail {

template <class T>
concept HasPlainModuleState =
    std::same_as<decltype(&T::state_dict), decltype(&nn::Module::state_dict)> &&
    std::same_as<decltype(&T::load_state_dict), decltype(&nn::Module::load_state_dict)>;

WICK_API bool is_built_in(const optim::Optimizer& optimizer);

/// Whether the object's state dict aliases its own tensors, and loading only copies into them.
template <class T>
bool shares_its_state(const T& object) {
  if constexpr (std::derived_from<T, optim::Optimizer>) return is_built_in(object);
  return HasPlainModuleState<T>;
}

}  // namespace detail

/// A named object whose state goes into a checkpoint. It holds a reference to the object.
struct WICK_API CheckpointPart {
  /// Accepts any object with `state_dict` and `load_state_dict`, such as a module, an optimizer, a
  /// scheduler or a data loader.
  template <class T>
    requires requires(T& object) { object.load_state_dict(object.state_dict()); }
  CheckpointPart(std::string part_name, T& object)
      : name(std::move(part_name)),
        state_dict([&object] { return object.state_dict(); }),
        load_state_dict([&object](const StateDict& state) { object.load_state_dict(state); }),
        loads_in_place(detail::shares_its_state(object)) {}
  CheckpointPart(std::string part_name, const Generator& generator);
  CheckpointPart(std::string part_name, optim::GradScaler& scaler);
  /// Accepts your own tensors and metadata. Loading replaces the whole of `values`, and puts its
  /// tensors on the CPU.
  CheckpointPart(std::string part_name, StateDict& values);

  /// The name must not contain a dot.
  std::string name;
  std::function<StateDict()> state_dict;
  std::function<void(const StateDict&)> load_state_dict;
  /// Whether large tensors may be copied from the file directly into the tensors that `state_dict`
  /// returns, one at a time.
  bool loads_in_place = false;
};

/// Saves the parts and the default generator's state as a safetensors file. An existing file is
/// replaced atomically, once the new one has been flushed to disk.
WICK_API void save_checkpoint(const std::filesystem::path& path,
                              const std::vector<CheckpointPart>& parts);

/// Restores the parts and the default generator's state. Extra parts in the file are ignored. If
/// the file is corrupt, or a part does not match, nothing changes. Modules and built-in optimizers
/// are loaded one tensor at a time.
WICK_API void load_checkpoint(const std::filesystem::path& path,
                              const std::vector<CheckpointPart>& parts);

}  // namespace wick
