// Epilogue fusion: a linear layer or a convolution absorbs the nodes after it one at a time, in the
// order in which its kernel applies them.
#include "models/onnx/operators/fused.hpp"
#include "models/onnx/passes/node_pattern.hpp"
#include "models/onnx/passes/passes.hpp"
#include "models/onnx/quantized/integer_layers.hpp"

namespace wick::onnx {
namespace {

Activation activation_in(const Rewriter& graph, const Node& node) {
  if (node.type == "Clip" && graph.number(node.input(1)) == 0 && graph.number(node.input(2)) == 6)
    return Activation::ReLU6;
  if (node.type == "HardSwish") return Activation::Hardswish;
  if (node.type == "HardSigmoid" && is_pytorchs_hard_sigmoid(graph, node))
    return Activation::Hardsigmoid;
  if (node.type == "Relu") return Activation::ReLU;
  if (node.type == "Tanh") return Activation::Tanh;
  if (node.type == "Sigmoid") return Activation::Sigmoid;
  if (node.type == "Swish" && node.find_or("alpha", 1.0) == 1) return Activation::SiLU;
  if (node.type != "Gelu") return Activation::None;
  const bool by_tanh = node.find_or<std::string>("approximate", "") == "tanh";
  return by_tanh ? Activation::GELUTanh : Activation::GELU;
}

Node with_input(Node node, std::size_t place, Id id) {
  node.inputs.resize(std::max(node.inputs.size(), place + 1), kAbsent);
  node.inputs[place] = id;
  return node;
}

/// Whether `bias` is stored, with a number for each output of a linear layer.
bool is_bias_for(const Rewriter& graph, Id bias, const Node& linear) {
  const Tensor weight = graph.stored(linear.input(kWeight));
  if (!weight.defined() || weight.dim() != 2) return false;
  const bool transposed = linear.find_or<int64_t>("transB", 0) != 0;
  const Shape outputs{weight.size(transposed ? 0 : 1)};
  return graph.stored(bias).defined() && graph.stored(bias).shape() == outputs;
}

std::optional<Node> as_layer(const Rewriter& graph, Node node) {
  if (node.type == "Conv") {
    node.type = "FusedConv";
    return node;
  }
  if (node.find_or("alpha", 1.0) != 1 || node.find_or("beta", 1.0) != 1 ||
      node.find_or<int64_t>("transA", 0) != 0) {
    return {};
  }
  // Where the weight is tied to an embedding, the exporter transposes it in the graph.
  if (const Node* turn = graph.producer_of(node.input(kWeight), "Transpose");
      turn != nullptr && node.type == "MatMul" &&
      turn->find_or("perm", Shape{1, 0}) == Shape{1, 0}) {
    node.inputs[kWeight] = turn->input(0);
    node.attributes["transB"] = int64_t{1};
  }
  const Tensor weight = graph.stored(node.input(kWeight));
  if (!weight.defined() || weight.dim() != 2 || !is_floating_point(weight.dtype())) return {};
  if (node.input(kBias) != kAbsent && !is_bias_for(graph, node.input(kBias), node)) return {};
  node.type = "FusedLinear";
  return node;
}

/// Returns the layer that produces `id`, if that value has a single use and no activation yet.
const Node* fusable_layer(const Rewriter& graph, Id id) {
  for (const std::string_view type :
       {"FusedLinear", "FusedConv", "FusedBlockLinear", "FusedIntegerMatMul", "FusedIntegerConv"}) {
    const Node* layer = graph.single_use_producer(id, type);
    if (layer == nullptr || layer->attributes.contains("activation")) continue;
    if (!type.starts_with("FusedInteger") || gives_floats(*layer)) return layer;
  }
  return nullptr;
}

std::optional<Node> with_norm(const Rewriter& graph, const Node& norm) {
  const Node* layer = fusable_layer(graph, norm.input(0));
  if (layer == nullptr || layer->type != "FusedConv" || layer->inputs.size() > kResidual ||
      norm.inputs.size() != 5 || norm.input(1) == kAbsent ||
      norm.find_or<int64_t>("training_mode", 0) != 0) {
    return {};
  }
  Node fused = with_input(*layer, kResidual, kAbsent);
  fused.inputs.insert(fused.inputs.end(), norm.inputs.begin() + 1, norm.inputs.end());
  fused.attributes["epsilon"] = norm.find_or("epsilon", 1e-5);
  return fused;
}

/// `node` is an Add or a Mul, and this is for one order of its two inputs.
std::optional<Node> with_operand(const Rewriter& graph, const Node& node, Id made, Id operand) {
  if (operand == kAbsent) return {};
  const bool adds = node.type == "Add";
  if (const Node* norm = graph.single_use_producer(made, "LayerNormalization")) {
    const std::size_t place = adds ? 2 : 1;
    if (norm->inputs.size() > place || !graph.stored(operand).defined()) return {};
    return with_input(*norm, place, operand);
  }
  const Node* layer = adds ? fusable_layer(graph, made) : nullptr;
  if (layer == nullptr || layer->input(kResidual) != kAbsent) return {};
  const bool is_bias = !layer->type.ends_with("Conv") && layer->input(kBias) == kAbsent &&
                       is_bias_for(graph, operand, *layer);
  return with_input(*layer, is_bias ? kBias : kResidual, operand);
}

}  // namespace

void fuse_epilogues(Program& program) {
  Rewriter graph(program);
  graph.run([&](const Node& node) -> std::optional<Node> {
    if (node.type == "Conv" || node.type == "MatMul" || node.type == "Gemm")
      return as_layer(graph, node);
    if (node.type == "BatchNormalization") return with_norm(graph, node);
    if (node.type == "Add" || node.type == "Mul") {
      const std::optional<Node> fused = with_operand(graph, node, node.input(0), node.input(1));
      return fused ? fused : with_operand(graph, node, node.input(1), node.input(0));
    }
    const Activation activation = activation_in(graph, node);
    const Node* layer =
        activation != Activation::None ? fusable_layer(graph, node.input(0)) : nullptr;
    if (layer == nullptr) return {};
    Node fused = *layer;
    fused.attributes["activation"] = static_cast<int64_t>(activation);
    return fused;
  });
}

}  // namespace wick::onnx
