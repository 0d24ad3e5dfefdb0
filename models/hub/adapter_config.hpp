// Converts between PEFT's adapter_config.json and a plan of adapters for one model.
#pragma once

#include <wick/models/adapter.hpp>

#include <span>
#include <string>

#include "models/hub/json.hpp"
#include "nn/lora_plan.hpp"

namespace wick::models {

/// Chooses among a model's modules as PEFT does. Each key that changes a result is applied or
/// refused.
nn::lora::Plan read_adapter_config(const Json& config,
                                   std::span<const nn::lora::Submodule> modules);

/// The text of a config from which PEFT, like `read_adapter_config`, arrives at this plan.
std::string adapter_config_text(const nn::lora::Plan& plan,
                                std::span<const nn::lora::Submodule> modules,
                                const SaveAdapterOptions& options);

}  // namespace wick::models
