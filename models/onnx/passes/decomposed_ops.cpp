// Fuses the ops that exporters decompose into small nodes, because an opset has no operator for
// them.
#include <wick/from_values.hpp>

#include <cmath>
#include <numbers>

#include "models/onnx/passes/node_pattern.hpp"
#include "models/onnx/passes/passes.hpp"

namespace wick::onnx {
namespace {

using std::numbers::sqrt2;

bool is_over_last_axis(const Rewriter& graph, const Node& node) {
  return graph.ints(node.input(1)) == Shape{-1} && node.find_or<int64_t>("keepdims", 1) == 1;
}

/// Pairs each activation's pattern with the single node that replaces it.
std::vector<std::pair<NodePattern, Node>> activations() {
  const NodePattern x = NodePattern::wildcard(0);
  // The gate is matched first, because the wildcard occurs only once in it.
  const auto gated = [&](const NodePattern& curve) {
    const NodePattern gate = curve + 1;
    return (gate * x * 0.5) | (gate * (x * 0.5)) | (gate * 0.5 * x);
  };
  const NodePattern cube = NodePattern("Pow", {x, 3}) | (x * x * x);
  const NodePattern cubic = (cube * 0.044715 + x) * std::sqrt(2 / std::numbers::pi);
  return {
      {gated({"Erf", {(x / sqrt2) | (x * (1 / sqrt2))}}), {"Gelu"}},
      {gated({"Tanh", {cubic}}), {.type = "Gelu", .attributes = {{"approximate", "tanh"}}}},
      {NodePattern("Sigmoid", {x}) * x, {"Swish"}},
      {NodePattern("HardSigmoid", {x}, is_pytorchs_hard_sigmoid) * x, {"HardSwish"}},
  };
}

/// The second wildcard is the epsilon.
NodePattern layer_norm_pattern() {
  const auto mean = [](const NodePattern& of) {
    return NodePattern("ReduceMean", {of}, is_over_last_axis);
  };
  const NodePattern centred = NodePattern::wildcard(0) - mean(NodePattern::wildcard(0));
  const NodePattern variance = mean(NodePattern("Pow", {centred, 2}) | (centred * centred));
  return centred / NodePattern("Sqrt", {variance + NodePattern::wildcard(1)});
}

/// Whether `part` is [x.size(axis)].
bool is_size_of(const Rewriter& graph, Id part, Id x, int64_t axis) {
  const Node* raised = graph.producer_of(part, "Unsqueeze");
  const Node* chosen = raised != nullptr ? graph.producer_of(raised->input(0), "Gather") : nullptr;
  const Node* shape = graph.producer_of(chosen != nullptr ? chosen->input(0) : part, "Shape");
  if (shape == nullptr || shape->input(0) != x) return false;
  if (chosen != nullptr)
    return shape->attributes.empty() && graph.ints(chosen->input(1)) == Shape{axis};
  return shape->find_or<int64_t>("start", 0) == axis &&
         shape->find_or<int64_t>("end", 0) == axis + 1;
}

/// In a Reshape, 0 stands for the input's own size, which spares the nodes that look it up.
std::optional<Node> with_constant_sizes(const Rewriter& graph, const Node& reshape) {
  const Node* joined = graph.producer_of(reshape.input(1), "Concat");
  if (joined == nullptr || reshape.find_or<int64_t>("allowzero", 0) != 0) return {};
  Shape sizes;
  for (const Id part : joined->inputs) {
    const bool stays = is_size_of(graph, part, reshape.input(0), std::ssize(sizes));
    const std::optional<Shape> known = stays ? Shape{0} : graph.ints(part);
    if (!known) return {};
    for (const int64_t size : *known) sizes.push_back(size);
  }
  const Slot slot{"", Role::Constant, tensor(sizes, {.device = Device::cpu()})};
  return Node{.type = "Reshape", .inputs = {reshape.input(0), add_slot(graph.program, slot)}};
}

}  // namespace

void fuse_decomposed_ops(Program& program) {
  Rewriter graph(program);
  const std::vector<std::pair<NodePattern, Node>> known = activations();
  const NodePattern layer_norm = layer_norm_pattern();
  graph.run([&](const Node& node) -> std::optional<Node> {
    if (node.type == "Reshape") return with_constant_sizes(graph, node);
    for (const auto& [formula, activation] : known) {
      if (const std::optional<Captures> found = formula.find(graph, node.outputs[0])) {
        Node fused = activation;
        fused.inputs = {found->front()};
        return fused;
      }
    }
    const std::optional<Captures> found = layer_norm.find(graph, node.outputs[0]);
    const std::optional<double> epsilon = found ? graph.number(found->back()) : std::nullopt;
    if (!epsilon || !(*epsilon >= 0)) return {};
    return Node{.type = "LayerNormalization",
                .inputs = {found->front()},
                .attributes = {{"epsilon", *epsilon}}};
  });
}

}  // namespace wick::onnx
