// All that a training run needs to go on, in one file.
#pragma once

#include <wick/generator.hpp>
#include <wick/grad_scaler.hpp>
#include <wick/state_dict.hpp>

#include <concepts>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace wick {

/// Something that has a state, and its name in a checkpoint. It refers to the object.
struct WICK_API CheckpointPart {
  /// A module, an optimizer, a schedule, a loader, or anything else that has these two functions.
  template <class T>
    requires requires(T& object) { object.load_state_dict(object.state_dict()); }
  CheckpointPart(std::string part_name, T& object)
      : name(std::move(part_name)),
        state_dict([&object] { return object.state_dict(); }),
        load_state_dict([&object](const StateDict& state) { object.load_state_dict(state); }) {}
  CheckpointPart(std::string part_name, const Generator& generator);
  CheckpointPart(std::string part_name, optim::GradScaler& scaler);
  /// Tensors and metadata of your own. A load replaces them all, with tensors on the CPU.
  CheckpointPart(std::string part_name, StateDict& values);

  /// It has no dots.
  std::string name;
  std::function<StateDict()> state_dict;
  std::function<void(const StateDict&)> load_state_dict;
};

/// Saves the parts and the default generator as safetensors. The file takes the place of an older
/// one only when it is complete, and on the disk.
WICK_API void save_checkpoint(const std::filesystem::path& path,
                              const std::vector<CheckpointPart>& parts);

/// Restores the parts and the default generator. The file may have more parts. If it is damaged, or
/// a part does not fit, nothing changes.
WICK_API void load_checkpoint(const std::filesystem::path& path,
                              const std::vector<CheckpointPart>& parts);

}  // namespace wick
