#pragma once

#include <wick/checkpoint.hpp>

#include "io/catalog.hpp"

namespace wick {

/// The two halves of `load_checkpoint`. The first refuses what is no checkpoint, or a damaged or
/// newer one, and keeps none of its tensors in memory.
files::Catalog read_checkpoint(const files::SharedSource& source);
void restore_checkpoint(const files::Catalog& catalog, const std::vector<CheckpointPart>& parts);

}  // namespace wick
