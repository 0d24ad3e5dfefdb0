#include <wick/onnx.hpp>

#include <utility>

#include "models/onnx/format/reader.hpp"
#include "models/onnx/operator.hpp"
#include "models/onnx/passes/passes.hpp"

namespace wick::onnx {

Summary summarize(const std::filesystem::path& path) {
  Program program = read_program(path, {});
  bind_operators(program);
  Summary summary;
  for_each_graph(program.graph, [&](const Graph& graph) {
    for (const Node& node : graph.nodes) ++summary.operators[node.type];
  });
  find_weights(program);
  for (const Slot& slot : program.slots) {
    if (slot.role == Role::Parameter) summary.parameters.set(slot.name, slot.tensor);
  }
  summary.producer = std::move(program.producer);
  summary.opset = program.opset;
  summary.inputs = std::move(program.inputs);
  summary.outputs = std::move(program.outputs);
  summary.unsupported.assign(program.unsupported.begin(), program.unsupported.end());
  summary.metadata = std::move(program.metadata);
  return summary;
}

}  // namespace wick::onnx
