#include "models/onnx/passes/rewriter.hpp"

#include "models/onnx/operator.hpp"

namespace wick::onnx {

Rewriter::Rewriter(Program& program) : program(program), facts_(program.slots.size()) {
  for_each_graph(program.graph, [&](const Graph& graph) {
    for (const Id id : graph.outputs) ++facts_[id].uses;
    for (const Node& node : graph.nodes) {
      for (const Id id : node.inputs) {
        if (id != kAbsent) ++facts_[id].uses;
      }
      if (node.outputs.size() != 1) continue;
      facts_[node.outputs[0]].producer_of = &node;
      facts_[node.outputs[0]].graph = &graph;
    }
  });
}

void Rewriter::run(const std::function<std::optional<Node>(const Node&)>& rewrite) {
  for_each_graph(program.graph, [&](Graph& graph) {
    graph_ = &graph;
    for (Node& node : graph.nodes) {
      std::optional<Node> fused = node.outputs.size() == 1 ? rewrite(node) : std::nullopt;
      if (!fused) continue;
      if (fused->name.empty()) fused->name = node.name;
      fused->outputs = node.outputs;
      fused->op = find_operator(fused->type);
      node = std::move(*fused);
    }
  });
}

const Node* Rewriter::producer_of(Id id) const {
  const bool known = id != kAbsent && id < std::ssize(facts_) && facts_[id].graph == graph_;
  return known ? facts_[id].producer_of : nullptr;
}

const Node* Rewriter::producer_of(Id id, std::string_view type) const {
  const Node* node = producer_of(id);
  return node != nullptr && node->type == type ? node : nullptr;
}

const Node* Rewriter::single_use_producer(Id id, std::string_view type) const {
  const Node* node = producer_of(id, type);
  return node != nullptr && facts_[id].uses == 1 ? node : nullptr;
}

Tensor Rewriter::stored(Id id) const { return id == kAbsent ? Tensor() : program.slots[id].tensor; }

std::optional<double> Rewriter::number(Id id) const {
  const Tensor x = constant_at(program, id);
  if (!x.defined() || x.dim() != 0 || is_complex(x.dtype())) return {};
  return x.item<double>();
}

std::optional<Shape> Rewriter::ints(Id id) const {
  const Tensor x = constant_at(program, id);
  if (!x.defined() || x.dtype() != DType::Int64 || x.numel() > kMaxRank) return {};
  return x.to_vector<int64_t>();
}

}  // namespace wick::onnx
