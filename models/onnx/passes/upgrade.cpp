#include "models/onnx/passes/upgrade.hpp"

#include <wick/from_values.hpp>

#include "models/onnx/passes/normalize.hpp"

namespace wick::onnx {
namespace {

constexpr TensorOptions kOnHost{.device = Device::cpu()};

std::map<std::string_view, std::vector<UpgradeRule>> rules_by_type() {
  std::map<std::string_view, std::vector<UpgradeRule>> rules;
  for (const auto family :
       {old_form_rules, experimental_rules, contrib_rules, quantized_contrib_rules}) {
    for (const UpgradeRule& rule : family()) {
      for (const std::string_view type : split(rule.types, ' ')) rules[type].push_back(rule);
    }
  }
  return rules;
}

/// The rules say what the standard cannot with operators and attributes whose names start with
/// "wick.". A file must not bring those itself.
void refuse_private_names(const Node& node, std::set<std::string>& unsupported) {
  constexpr std::string_view kPrefix = "wick.";
  if (node.type.starts_with(kPrefix)) unsupported.insert(text("the operator {}", node.type));
  for (const auto& [name, value] : node.attributes) {
    if (name.starts_with(kPrefix)) unsupported.insert(text("the attribute {}", name));
  }
}

/// Each new node and value gets a copy of a name for its errors, so a huge one is left out.
std::string name_to_copy(const std::string& name) {
  constexpr std::size_t kLongest = 512;
  return name.size() <= kLongest ? name : std::string();
}

}  // namespace

void Upgrade::move_to_input(std::string_view name, std::size_t input) {
  if (node.input(input) != kAbsent) return;
  if (const auto list = take<Shape>(name)) set_input(input, constant(*list));
  if (const auto number = take<int64_t>(name)) set_input(input, constant({*number}));
  if (const auto number = take<double>(name)) set_input(input, real(*number));
  if (const auto list = take<std::vector<double>>(name))
    set_input(input, add_constant(program, tensor(*list, {DType::Float32, Device::cpu()})));
}

void Upgrade::set_input(std::size_t input, Id id) {
  node.inputs.resize(std::max(node.inputs.size(), input + 1), kAbsent);
  node.inputs[input] = id;
}

Id Upgrade::constant(const Shape& list) { return add_constant(program, tensor(list, kOnHost)); }

Id Upgrade::integer(int64_t number) { return add_constant(program, tensor(number, kOnHost)); }

Id Upgrade::real(double number) {
  return add_constant(program, tensor(number, {DType::Float32, Device::cpu()}));
}

Id Upgrade::fresh_value() {
  // An error names a node that has no name by its output.
  return add_slot(program, {name_to_copy(program.slots[node.outputs.back()].name)});
}

Id Upgrade::emit(std::string type, std::vector<Id> inputs, Attributes attributes) {
  Node step{std::move(type)};
  step.name = name_to_copy(node.name);
  step.inputs = std::move(inputs);
  step.outputs = {fresh_value()};
  step.attributes = std::move(attributes);
  return before.emplace_back(std::move(step)).outputs[0];
}

Id Upgrade::emit_self() { return emit(node.type, node.inputs, std::exchange(node.attributes, {})); }

void Upgrade::become(std::string type, std::vector<Id> inputs) {
  node.type = std::move(type);
  node.inputs = std::move(inputs);
}

void upgrade_operators(Program& program) {
  const auto rules = rules_by_type();
  for_each_graph(program.graph, [&](Graph& graph) {
    for (Node& node : std::exchange(graph.nodes, {})) {
      refuse_private_names(node, program.unsupported);
      // This attribute was only a hint that an operator may work in place.
      if (node.opset < 6) node.attributes.erase("consumed_inputs");
      const auto found = rules.find(node.type);
      if (found != rules.end() && !node.outputs.empty()) {
        Upgrade upgrade{program, node, graph.nodes};
        for (const UpgradeRule& rule : found->second) {
          if (node.opset < rule.until || rule.until == kEverySet) rule.rewrite(upgrade);
        }
      }
      graph.nodes.push_back(std::move(node));
    }
  });
}

}  // namespace wick::onnx
