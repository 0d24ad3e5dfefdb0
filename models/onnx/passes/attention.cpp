// Fuses softmax(q * k * scale + mask) * v into one node, wherever the exporter has put the scale.
#include "models/onnx/format/element_types.hpp"
#include "models/onnx/operators/fused.hpp"
#include "models/onnx/passes/node_pattern.hpp"
#include "models/onnx/passes/passes.hpp"

namespace wick::onnx {
namespace {

std::optional<DType> float_target(const Node* cast) {
  const ElementType type = element_type_from(cast != nullptr ? cast->find_or<int64_t>("to", 0) : 0);
  const std::optional<DType> dtype = dtype_from(type);
  return dtype && is_floating_point(*dtype) && !is_narrow(type) ? dtype : std::nullopt;
}

/// Networks cast half floats up for the softmax and back. The fused node repeats only the last
/// cast of a chain, so those before it must lose nothing that it keeps.
Id before_casts(const Rewriter& graph, Id id) {
  const std::optional<DType> last = float_target(graph.producer_of(id, "Cast"));
  while (const std::optional<DType> dtype = float_target(graph.producer_of(id, "Cast"))) {
    if (dtype != last && element_size(*dtype) <= element_size(*last)) break;
    id = graph.producer_of(id)->input(0);
  }
  return id;
}

/// If `id` is made by that operator, gives its first input, and sets `second` to the other.
Id peeled(const Rewriter& graph, Id id, std::string_view type, Id& second) {
  const Node* node = graph.single_use_producer(id, type);
  if (node == nullptr) return id;
  second = node->input(1);
  return node->input(0);
}

bool take_scores(const Rewriter& graph, Id scores, std::vector<Id>& inputs) {
  inputs[kScoreFactor] = inputs[kScoreDivisor] = kAbsent;
  scores = peeled(graph, scores, "Div", inputs[kScoreDivisor]);
  scores = peeled(graph, scores, "Mul", inputs[kScoreFactor]);
  const Node* product = graph.single_use_producer(scores, "MatMul");
  if (product == nullptr) return false;
  inputs[kQueries] = peeled(graph, product->input(0), "Mul", inputs[kQueryFactor]);
  inputs[kKeys] = peeled(graph, product->input(1), "Mul", inputs[kKeyFactor]);
  return true;
}

bool take_masked_scores(const Rewriter& graph, Id scores, std::vector<Id>& inputs) {
  const Node* sum = graph.single_use_producer(scores, "Add");
  if (sum == nullptr) return take_scores(graph, scores, inputs);
  for (const std::size_t side : {0, 1}) {
    inputs[kMask] = sum->input(1 - side);
    if (take_scores(graph, sum->input(side), inputs)) return true;
  }
  return false;
}

}  // namespace

void fuse_attention(Program& program) {
  Rewriter graph(program);
  // How PyTorch's own attention gives 0 to a query that sees no key.
  const NodePattern p = NodePattern::wildcard(0);
  const NodePattern guarded("Where", {{"IsNaN", {p}}, NodePattern::wildcard(1), p});
  graph.run([&](const Node& node) -> std::optional<Node> {
    if (node.type != "MatMul") return {};
    Id weights = before_casts(graph, node.input(0));
    const std::optional<Captures> found = guarded.find(graph, weights);
    if (found) {
      const Tensor fill = constant_at(program, found->back());
      if (!fill.defined() || fill.numel() != 1 || fill.dim() > 1 || fill.item<bool>()) return {};
      weights = found->front();
    }
    const Node* softmax = graph.producer_of(weights, "Softmax");
    Node fused{.type = "FusedAttention", .inputs = std::vector(kScoreDivisor + 1, kAbsent)};
    if (softmax == nullptr ||
        !take_masked_scores(graph, before_casts(graph, softmax->input(0)), fused.inputs)) {
      return {};
    }
    fused.inputs[kValues] = node.input(1);
    fused.attributes = {{"axis", softmax->find_or<int64_t>("axis", -1)},
                        {"flatten", softmax->find_or<int64_t>("wick.flatten", 0)},
                        {"zeroes_nan", int64_t{found ? 1 : 0}}};
    if (const Node* cast = graph.producer_of(softmax->input(0), "Cast"))
      fused.attributes["softmax_dtype"] = cast->find_or<int64_t>("to", 0);
    return fused;
  });
}

}  // namespace wick::onnx
