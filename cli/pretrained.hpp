#pragma once

#include <filesystem>

namespace wick::cli {

/// For the commands that take a pretrained model: a folder that `wick train` wrote is an error,
/// which names the command that takes it.
void refuse_trained_folder(const std::filesystem::path& model);

}  // namespace wick::cli
