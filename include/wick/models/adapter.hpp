// LoRA adapters in PEFT's format: a folder with adapter_config.json and adapter_model.safetensors.
#pragma once

#include <wick/models/file_system.hpp>
#include <wick/nn/lora.hpp>

#include <filesystem>
#include <string>
#include <string_view>

namespace wick::models {

/// Gives a model the adapters in a folder, or under a hub name as for `find_model`, and loads their
/// `modules_to_save`. The other parameters are frozen, as by `nn::add_lora`, and a model that was
/// wholly frozen stays so. A setting that Wick lacks is an error. If it throws, nothing changes.
WICK_API void load_adapter(nn::Module& module, std::string_view name,
                           const FolderOptions& options = {});

struct SaveAdapterOptions {
  /// The model that the adapters are for, which PEFT's `AutoPeftModel` classes load.
  std::string base_model_name_or_path = {};
  /// PEFT's name for the task, such as "CAUSAL_LM" or "SEQ_CLS".
  std::string task_type = {};
};

/// Writes a model's adapters and its `modules_to_save`. An adapter that is already in the folder is
/// replaced atomically, and other files stay.
WICK_API void save_adapter(const nn::Module& module, const std::filesystem::path& folder,
                           const SaveAdapterOptions& options = {});

}  // namespace wick::models
