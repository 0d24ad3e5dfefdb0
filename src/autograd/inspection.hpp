#pragma once

#include "autograd/node.hpp"

namespace wick::autograd {

/// The node that a tensor holds, if any. Unlike `edge_of`, it changes nothing, counts no reference,
/// and also finds the node of a leaf that has been frozen.
Node* held_node(const TensorImpl& tensor);

}  // namespace wick::autograd
