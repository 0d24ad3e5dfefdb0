#pragma once

#include "io/pytorch/script_classes.hpp"
#include "io/pytorch/tensors.hpp"

namespace wick::files {

/// Lists a checkpoint's tensors under dotted names, with its plain values as metadata and its other
/// objects as skipped. The names start with `root`, if there is one.
Catalog flatten(const std::string& source, const Pickle& pickle, Storages storages,
                const ScriptClasses& classes = {}, const std::optional<std::string>& root = {});

}  // namespace wick::files
