// The two ways in which files list the nodes of their trees.
#pragma once

#include "models/onnx/classical/preparation.hpp"
#include "ops/forest.hpp"

namespace wick::onnx::classical {

/// Reads the lists of sets 1 and 3, which name a node by its tree's number and its own. The votes'
/// attributes start with `prefix`. The count of targets is left to the caller.
Forest forest_from_numbered_lists(const Preparation& p, const std::string& prefix);

/// Reads the lists of TreeEnsemble, which has branches and leaves apart, and names each by index.
Forest forest_from_indexed_lists(const Preparation& p);

}  // namespace wick::onnx::classical
