#include "models/onnx/program.hpp"

#include <algorithm>

namespace wick::onnx {

std::vector<Graph*> Node::subgraphs() const {
  std::vector<Graph*> graphs;
  for (const auto& entry : attributes) {
    if (const auto* graph = std::get_if<std::shared_ptr<Graph>>(&entry.second))
      graphs.push_back(graph->get());
  }
  return graphs;
}

std::vector<Id> Node::reads() const {
  std::vector<Id> ids = inputs;
  for (Graph* outer : subgraphs()) {
    for_each_graph(*outer, [&](const Graph& graph) {
      ids.insert(ids.end(), graph.outputs.begin(), graph.outputs.end());
      for (const Node& node : graph.nodes)
        ids.insert(ids.end(), node.inputs.begin(), node.inputs.end());
    });
  }
  std::erase(ids, kAbsent);
  return ids;
}

void for_each_graph(Graph& graph, const std::function<void(Graph&)>& visit) {
  for (const Node& node : graph.nodes) {
    for (Graph* inner : node.subgraphs()) for_each_graph(*inner, visit);
  }
  visit(graph);
}

std::vector<std::string_view> split(std::string_view words, char between) {
  std::vector<std::string_view> parts;
  while (!words.empty()) {
    parts.push_back(words.substr(0, words.find(between)));
    words.remove_prefix(std::min(words.size(), parts.back().size() + 1));
  }
  return parts;
}

Id add_slot(Program& program, Slot slot) {
  program.slots.push_back(std::move(slot));
  return static_cast<Id>(program.slots.size() - 1);
}

Id add_constant(Program& program, Tensor value) {
  return add_slot(program, {"", Role::Constant, std::move(value)});
}

Tensor constant_at(const Program& program, Id id) {
  const bool constant = id != kAbsent && program.slots[id].role == Role::Constant;
  return constant ? program.slots[id].tensor : Tensor();
}

}  // namespace wick::onnx
