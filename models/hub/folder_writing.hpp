// Saves a model's files as a whole, so that a folder never holds a mix of two models.
#pragma once

#include <filesystem>
#include <functional>

namespace wick::models {

/// Calls `fill` with an empty folder, and then moves what it has written into `folder`, which is
/// made if need be. A failure or a kill leaves the old model there, or the new one.
///
/// The old model's other files go: weights in any format, shards, and the files of its tokenizer
/// and its adapter. If the new files are only an adapter, only an old adapter's files go, and if
/// they have no tokenizer, only weights and adapters. Anything else in the folder stays.
///
/// Where folders cannot be exchanged, as on Windows or at a mount point, the files are renamed one
/// by one. A kill in that moment leaves a folder without a config, which does not load. The files
/// are then in its subfolders whose names start with ".wick-".
void write_folder(const std::filesystem::path& folder,
                  const std::function<void(const std::filesystem::path& staging)>& fill);

}  // namespace wick::models
