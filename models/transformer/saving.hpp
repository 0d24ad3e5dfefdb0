// Writes a transformer as transformers' `save_pretrained` does.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "models/transformer/network.hpp"

namespace wick::models {

/// The `quantization_config` of a folder with quantized weights, which only Wick reads.
constexpr std::string_view kOwnQuantization = R"({"quant_method": "wick"})";

/// The config that the network was made from, with its present dtype, head and labels.
std::string present_config(const Network& network);

/// Writes the config, the weights and the files that came with them into an existing folder.
void write_model_files(const Transformer& model, const std::filesystem::path& folder);

/// Writes a module's tensors as model.safetensors, with each tied one once and any LoRA merged.
void write_weights(const nn::Module& module, const std::filesystem::path& folder);

}  // namespace wick::models
