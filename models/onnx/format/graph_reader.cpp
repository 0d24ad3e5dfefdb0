#include "models/onnx/format/graph_reader.hpp"

#include <wick/from_values.hpp>

#include "models/onnx/format/attributes.hpp"
#include "models/onnx/format/declarations.hpp"
#include "models/onnx/format/node_order.hpp"
#include "models/onnx/strings.hpp"

namespace wick::onnx {
namespace {

/// The limit on the total number of nodes, attributes and names.
constexpr int64_t kMaxParts = 1 << 23;
/// Functions that call each other twice grow exponentially. So the inlined bodies may take this
/// many bytes, and this many more for each byte of the file.
constexpr int64_t kFreeInlinedBytes = 1 << 25;
constexpr int64_t kInlinedBytesPerByte = 4;
/// Each inlined part counts as at least this much, since it takes more in memory than in the file.
constexpr int64_t kLeastPartBytes = 64;

std::string_view domain_in(const Message& message, field::Number number) {
  const std::string_view domain = message.text(number);
  return is_standard(domain) ? std::string_view() : domain;
}

}  // namespace

std::optional<int64_t> standard_opset(const std::vector<Message>& imports) {
  std::optional<int64_t> version;
  for (const Message& set : imports) {
    if (is_standard(set.text(field::opset::kDomain))) version = set.integer(field::opset::kVersion);
  }
  return version;
}

GraphReader::GraphReader(const ModelFile& file, const LoadOptions& options, Program& program)
    : program_(program),
      tensors_(file, options, program),
      inlined_bytes_left_(kFreeInlinedBytes + kInlinedBytesPerByte * file.source().size()) {
  for (const Message& function : file.model().messages(field::model::kFunctions)) {
    functions_.emplace(FunctionKey{domain_in(function, field::function::kDomain),
                                   function.text(field::function::kName),
                                   function.text(field::function::kOverload)},
                       function);
  }
}

void GraphReader::count(std::size_t parts) {
  parts_ += static_cast<int64_t>(parts);
  if (parts_ > kMaxParts) damaged(text("it has over {} nodes and names", kMaxParts));
}

void GraphReader::count_inlined(int64_t bytes) {
  if (open_calls_ == 0) return;
  inlined_bytes_left_ -= std::max(bytes, kLeastPartBytes);
  if (inlined_bytes_left_ < 0) damaged("its functions grow too large when they are inlined");
}

Id GraphReader::add(Slot slot) {
  count(1);
  count_inlined(kLeastPartBytes);
  // Each call has its own copy of a function's tensors, so they cannot be written back.
  if (open_calls_ > 0) slot.offset = -1;
  return add_slot(program_, std::move(slot));
}

Graph GraphReader::read(const Message& message, Scope& scope) {
  check_depth(depth_++);
  // As in ONNX Runtime, the last initializer of a name counts.
  for (const Message& tensor : message.messages(field::graph::kInitializers))
    scope.names[tensor.text(field::tensor::kName)] = add(tensors_.read(tensor));
  for (const Message& sparse : message.messages(field::graph::kSparse)) {
    const std::string_view name = sparse.message(field::sparse::kValues).text(field::tensor::kName);
    scope.names[name] = add(tensors_.read_sparse(sparse));
  }
  Graph graph;
  for (const Message& input : message.messages(field::graph::kInputs)) {
    const std::string_view name = input.text(field::value::kName);
    if (!name.empty() && scope.names.contains(name)) continue;
    Slot slot{std::string(name)};
    const ElementType type = read_declaration(input).element_type;
    if (type == ElementType::String || is_narrow(type)) slot.element_type = type;
    graph.inputs.push_back(add(std::move(slot)));
    scope.define(name, graph.inputs.back());
  }
  read_nodes(message.messages(field::graph::kNodes), scope, graph);
  for (const Message& output : message.messages(field::graph::kOutputs)) {
    graph.outputs.push_back(scope.look_up(output.text(field::value::kName)));
    if (graph.outputs.back() == kAbsent) damaged("an output of a graph has no name");
    graph.declared_outputs.push_back(read_declaration(output).info);
    const auto& shape = graph.declared_outputs.back().shape;
    count(1 + (shape ? shape->size() : 0));
  }
  sort_nodes(program_, graph);
  --depth_;
  return graph;
}

void GraphReader::read_nodes(const std::vector<Message>& nodes, Scope& scope, Graph& graph) {
  // A node may come before the one that makes its input.
  for (const Message& node : nodes) {
    for (const std::string_view name : node.texts(field::node::kOutputs)) {
      if (!name.empty()) scope.define(name, add({std::string(name)}));
    }
  }
  for (const Message& node : nodes) read_node(node, scope, graph);
}

void GraphReader::read_node(const Message& message, const Scope& scope, Graph& graph) {
  const FunctionKey key{domain_in(message, field::node::kDomain), message.text(field::node::kType),
                        message.text(field::node::kOverload)};
  Node node{key[0].empty() ? std::string(key[1]) : text("{}.{}", key[0], key[1])};
  node.name = message.text(field::node::kName);
  node.opset = scope.opset;
  node.is_inlined = open_calls_ > 0;
  for (const std::string_view name : message.texts(field::node::kInputs))
    node.inputs.push_back(scope.look_up(name));
  for (const std::string_view name : message.texts(field::node::kOutputs))
    node.outputs.push_back(scope.look_up(name));
  Arguments attributes = scope.attributes_of(message);
  count_inlined(std::ssize(message.bytes()) + std::ssize(node.inputs) * kLeastPartBytes);
  count(1 + node.inputs.size() + node.outputs.size() + attributes.size());
  for (std::vector<Id>* ids : {&node.inputs, &node.outputs}) {
    while (!ids->empty() && ids->back() == kAbsent) ids->pop_back();
  }
  if (const auto function = functions_.find(key); function != functions_.end()) {
    inline_call(function->second, node, std::move(attributes), graph);
    return;
  }
  for (const auto& [name, argument] : attributes) {
    count_inlined(std::ssize(argument.attribute.bytes()));
    if (!read_constant(node, name, argument.attribute))
      node.attributes.emplace(name, read_attribute(argument));
  }
  graph.nodes.push_back(std::move(node));
}

void GraphReader::inline_call(const Message& function, const Node& call, Arguments arguments,
                              Graph& graph) {
  check_depth(depth_++);
  ++open_calls_;
  count_inlined(std::ssize(function.bytes()));
  const std::vector<std::string_view> inputs = function.texts(field::function::kInputs);
  const std::vector<std::string_view> outputs = function.texts(field::function::kOutputs);
  if (call.inputs.size() > inputs.size() || call.outputs.size() > outputs.size()) {
    damaged(text("the function {} has {} inputs and {} outputs, but is called with {} and {}",
                 call.type, inputs.size(), outputs.size(), call.inputs.size(),
                 call.outputs.size()));
  }
  const std::optional<int64_t> opset = standard_opset(function.messages(field::function::kOpsets));
  Scope scope{opset.value_or(call.opset), &arguments};
  for (const Message& attribute : function.messages(field::function::kDefaults))
    arguments.emplace(attribute.text(field::attribute::kName), Argument{attribute, &scope});
  for (std::size_t i = 0; i < inputs.size(); ++i) scope.define(inputs[i], call.input(i));
  read_nodes(function.messages(field::function::kNodes), scope, graph);
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    if (call.outputs[i] == kAbsent) continue;
    Node& result = graph.nodes.emplace_back(Node{"Identity"});
    result.inputs = {scope.look_up(outputs[i])};
    result.outputs = {call.outputs[i]};
    result.is_inlined = true;
  }
  --open_calls_;
  --depth_;
}

std::optional<Slot> GraphReader::read_tensor(const Message& attribute) {
  const AttributeType type = attribute_type(attribute);
  if (type == AttributeType::Tensor)
    return tensors_.read(attribute.message(field::attribute::kTensor));
  if (type != AttributeType::Sparse) return {};
  return tensors_.read_sparse(attribute.message(field::attribute::kSparse));
}

Attribute GraphReader::read_attribute(const Argument& argument) {
  if (attribute_type(argument.attribute) == AttributeType::Graph) {
    Scope scope = argument.scope->inner();
    return std::make_shared<Graph>(
        read(argument.attribute.message(field::attribute::kGraph), scope));
  }
  const std::optional<Slot> stored = read_tensor(argument.attribute);
  Attribute value = stored ? Attribute(stored->tensor) : read_plain_attribute(argument.attribute);
  if (stored && stored->element_type == ElementType::String) {
    auto& words = value.emplace<std::vector<std::string>>();
    for (const int64_t code : stored->vocabulary) words.push_back(program_.strings[code]);
  }
  if (const auto* words = std::get_if<std::vector<std::string>>(&value))
    count_inlined(std::ssize(*words) * kLeastPartBytes);
  return value;
}

/// Reads a tensor or the strings of a node that makes a constant, and notes their type on its
/// output. Returns false for any other attribute.
bool GraphReader::read_constant(Node& node, std::string_view name, const Message& attribute) {
  if ((node.type != "Constant" && node.type != "ConstantOfShape") || node.outputs.size() != 1)
    return false;
  const Id output = node.outputs[0];
  if (name == "value_string" || name == "value_strings") {
    const bool is_list = name == "value_strings";
    std::vector<std::string_view> words = attribute.texts(field::attribute::kStrings, kMaxStrings);
    if (!is_list) words = {attribute.text(field::attribute::kString)};
    const Shape codes = intern(program_, {words.begin(), words.end()});
    declare_strings(program_, output, codes);
    const Tensor list = tensor(codes, {.device = Device::cpu()});
    node.attributes["value"] = is_list ? list : list[0];
    return true;
  }
  if (name != "value" && name != "sparse_value") return false;
  std::optional<Slot> stored = read_tensor(attribute);
  if (!stored) return false;
  node.attributes["value"] = stored->tensor;
  Slot& slot = program_.slots[output];
  slot.element_type = stored->element_type;
  slot.vocabulary = std::move(stored->vocabulary);
  if (node.type == "Constant" && !node.is_inlined) slot.offset = stored->offset;
  return true;
}

}  // namespace wick::onnx
