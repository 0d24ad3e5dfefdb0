// Applies the load options `select`, `strip_prefix` and `rename` to a catalog.
#pragma once

#include <wick/io.hpp>

#include "io/catalog.hpp"

namespace wick::files {

/// Keeps only the entries that the options select, and gives the tensors their new names.
void select_and_rename(Catalog& catalog, const LoadOptions& options);

}  // namespace wick::files
