#include "models/onnx/operator.hpp"

#include <algorithm>

namespace wick::onnx {
namespace {

/// Matrix products are excluded, because they would have to upcast their weights on every call.
constexpr std::string_view kArithmetic =
    "Abs Add Div Erf Exp Log Max Mean Min Mul Neg Pow Reciprocal Sqrt Sub Sum Tanh Sigmoid "
    "Softplus Softmax LogSoftmax ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax "
    "ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare";

std::string spelled(const Attribute& attribute) {
  if (const auto* number = std::get_if<int64_t>(&attribute)) return std::to_string(*number);
  if (const auto* word = std::get_if<std::string>(&attribute)) return *word;
  std::string words;
  if (const auto* list = std::get_if<std::vector<std::string>>(&attribute)) {
    for (const std::string& word : *list) words += (words.empty() ? "" : ",") + word;
  }
  return words;
}

void check_attribute(const Node& node, const std::string& name, const Attribute& value,
                     std::set<std::string>& unsupported) {
  const auto* code = std::get_if<int64_t>(&value);
  if ((name == "to" || name == "dtype") && code != nullptr && !dtype_from(*code))
    unsupported.insert(unsupported_dtype(*code));
  if (const auto* x = std::get_if<Tensor>(&value); x != nullptr && !x->defined())
    unsupported.insert(text("{} with that type of {}", node.type, name));
  for (const std::string_view known : split(node.op->attributes, ' ')) {
    const std::vector<std::string_view> parts = split(known, '=');
    if (parts[0] != name) continue;
    if (parts.size() > 1 && std::ranges::count(split(parts[1], '|'), spelled(value)) == 0)
      unsupported.insert(text("{} with {} = {}", node.type, name, spelled(value)));
    return;
  }
  unsupported.insert(text("{} with the attribute {}", node.type, name));
}

}  // namespace

Operators folding(Operators operators) {
  for (Operator& op : operators) op.folds = true;
  return operators;
}

const Operator* find_operator(std::string_view type) {
  // Never freed, since other threads may still run models while the process exits.
  static const auto& table = *[] {
    auto* all = new std::map<std::string_view, Operator>;
    for (const auto family : {elementwise_operators,
                              activation_operators,
                              reduction_operators,
                              shape_operators,
                              creation_operators,
                              indexing_operators,
                              product_operators,
                              convolution_operators,
                              pooling_operators,
                              resampling_operators,
                              normalization_operators,
                              attention_operators,
                              recurrent_operators,
                              loss_operators,
                              control_operators,
                              sequence_operators,
                              classical_operators,
                              suppression_operators,
                              region_operators,
                              patch_operators,
                              signal_operators,
                              elimination_operators,
                              byte_operators,
                              ngram_operators,
                              random_operators,
                              state_space_operators,
                              contrib_attention_operators,
                              contrib_decoding_operators,
                              contrib_normalization_operators,
                              conversion_operators,
                              integer_layer_operators,
                              grouped_weight_operators,
                              quantized_contrib_operators}) {
      for (const Operator& op : family()) all->emplace(op.type, op);
    }
    for (const std::string_view name : split(kArithmetic, ' ')) all->at(name).is_arithmetic = true;
    return all;
  }();
  const auto found = table.find(type);
  return found == table.end() ? nullptr : &found->second;
}

void bind_operator(Node& node, std::set<std::string>& unsupported) {
  node.op = node.type.starts_with("Fused") ? nullptr : find_operator(node.type);
  if (node.op == nullptr) {
    unsupported.insert(
        node.type.starts_with("com.microsoft.nchwc.")
            ? "the operators of com.microsoft.nchwc, with which ONNX Runtime saved it for one kind "
              "of CPU (use the original file, or save it at the level ORT_ENABLE_EXTENDED)"
            : text("the operator {}", node.type));
    return;
  }
  if (node.inputs.size() > node.op->max_inputs)
    unsupported.insert(text("{} with {} inputs", node.type, node.inputs.size()));
  if (node.op->one != nullptr && node.outputs.size() != 1)
    unsupported.insert(text("{} with {} outputs", node.type, node.outputs.size()));
  for (const auto& [name, value] : node.attributes) check_attribute(node, name, value, unsupported);
}

void bind_operators(Program& program) {
  for_each_graph(program.graph, [&](Graph& graph) {
    for (Node& node : graph.nodes) {
      if (node.op == nullptr) bind_operator(node, program.unsupported);
    }
  });
}

}  // namespace wick::onnx
