#pragma once

#include <wick/io.hpp>

#include "io/catalog.hpp"

namespace wick::files {

/// Leaves the tensors and obstacles that the options select, and gives the tensors their new names.
void select_and_rename(Catalog& catalog, const LoadOptions& options);

}  // namespace wick::files
