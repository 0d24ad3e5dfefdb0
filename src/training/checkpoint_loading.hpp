#pragma once

#include <wick/checkpoint.hpp>

#include "io/catalog.hpp"

namespace wick {

/// The two halves of `load_checkpoint`. `read_checkpoint` checks the version and the checksum, and
/// keeps no tensor in memory.
files::Catalog read_checkpoint(const files::SharedSource& source);
void restore_checkpoint(const files::Catalog& catalog, const std::vector<CheckpointPart>& parts);

}  // namespace wick
