#pragma once

#include "models/onnx/format/reader.hpp"
#include "models/onnx/passes/normalize.hpp"
#include "models/onnx/passes/passes.hpp"
#include "models/onnx_files.hpp"

namespace wick::onnx {

/// The types of the nodes that are left after the passes.
inline Names optimized_nodes(const Net& net) {
  const std::string bytes = net.file();
  Program program = read_program(ModelFile(std::as_bytes(std::span(bytes))), {});
  normalize(program);
  find_weights(program);
  optimize(program);
  Names types;
  for (const Node& node : program.graph.nodes) types.push_back(node.type);
  return types;
}

}  // namespace wick::onnx
