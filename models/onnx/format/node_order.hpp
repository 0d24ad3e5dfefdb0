#pragma once

#include "models/onnx/program.hpp"

namespace wick::onnx {

/// Sorts the nodes topologically, counting what their subgraphs read. Nodes that are already in
/// order stay as they are. A cycle is an error.
void sort_nodes(const Program& program, Graph& graph);

}  // namespace wick::onnx
