#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace wick::models {

/// What a caller needs of a model: its JSON files alone, or with the weights in one format.
enum class Download : std::uint8_t { Settings, Safetensors, PyTorch };

/// The command that fetches all of that in one go.
std::string download_command(std::string_view name, Download files);

/// As the public `find_model`. The error for a missing model has the command that fetches `files`.
std::filesystem::path find_model(std::string_view name, Download files);

}  // namespace wick::models
