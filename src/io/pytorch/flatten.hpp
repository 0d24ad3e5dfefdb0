#pragma once

#include "io/pytorch/tensors.hpp"

namespace wick::files {

/// Lists a checkpoint's tensors under dotted names, with its other values as metadata.
Catalog flatten(const std::string& source, const Pickle& pickle, Storages storages);

}  // namespace wick::files
