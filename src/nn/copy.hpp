#pragma once

#include <wick/nn/copy.hpp>

namespace wick::nn {

struct CopiedModules {
  std::shared_ptr<Module> root;
  /// The modules inside it that are held by pointer.
  std::vector<std::shared_ptr<Module>> held;
};

CopiedModules copy_modules(const Module& module);

/// Whether `deep_copy` is running on this thread. It throws if `original` has tensors that the
/// copy would share, because it is not among the members.
bool is_being_deep_copied(const Module& original);

/// Registers every built-in layer. It is generated.
void register_layer_copies();

}  // namespace wick::nn
