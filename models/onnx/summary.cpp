#include <wick/onnx.hpp>

#include <utility>

#include "models/onnx/format/reader.hpp"
#include "models/onnx/passes/normalize.hpp"
#include "models/onnx/passes/passes.hpp"

namespace wick::onnx {

Summary summarize(const std::filesystem::path& path) {
  Program program = read_program(ModelFile(path), {});
  Summary summary;
  for_each_graph(program.graph, [&](const Graph& graph) {
    for (const Node& node : graph.nodes) ++summary.operators[node.type];
  });
  normalize(program);
  find_weights(program);
  for (const Slot& slot : program.slots) {
    if (slot.role == Role::Parameter) summary.parameters.set(slot.name, slot.tensor);
  }
  summary.producer = std::move(program.producer);
  summary.opset = program.opset;
  summary.inputs = std::move(program.inputs);
  summary.inputs_with_defaults = std::move(program.inputs_with_defaults);
  summary.outputs = std::move(program.outputs);
  summary.unsupported.assign(program.unsupported.begin(), program.unsupported.end());
  summary.metadata = std::move(program.metadata);
  return summary;
}

}  // namespace wick::onnx
