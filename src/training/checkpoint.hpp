#pragma once

#include <wick/checkpoint.hpp>

namespace wick {

/// The two halves of `load_checkpoint`. The first refuses what is no checkpoint, or a damaged or
/// newer one.
StateDict read_checkpoint(const std::filesystem::path& path);
void restore_checkpoint(const StateDict& stored, const std::vector<CheckpointPart>& parts);

}  // namespace wick
