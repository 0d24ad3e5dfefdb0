#pragma once

#include <filesystem>

namespace wick::cli {

/// Rejects a folder that `wick train` wrote, and points to `wick predict`. The commands that need a
/// pretrained model call it.
void refuse_trained_folder(const std::filesystem::path& model);

}  // namespace wick::cli
