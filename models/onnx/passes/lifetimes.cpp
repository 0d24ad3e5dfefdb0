#include <algorithm>
#include <unordered_map>

#include "models/onnx/passes/passes.hpp"

namespace wick::onnx {
namespace {

void keep_what_is_needed(Graph& graph, std::vector<bool>& needed) {
  const auto is_needed = [&](Id id) { return id != kAbsent && needed[id]; };
  for (const Id id : graph.outputs) needed[id] = true;
  std::vector<Node> kept;
  for (; !graph.nodes.empty(); graph.nodes.pop_back()) {
    Node& node = graph.nodes.back();
    if (std::ranges::none_of(node.outputs, is_needed)) continue;
    // Split counts its outputs. The others spare the work for those that they are not asked for.
    while (node.type != "Split" && !is_needed(node.outputs.back())) node.outputs.pop_back();
    for (Graph* inner : node.subgraphs()) keep_what_is_needed(*inner, needed);
    for (const Id id : node.inputs) {
      if (id != kAbsent) needed[id] = true;
    }
    kept.push_back(std::move(node));
  }
  std::ranges::reverse(kept);
  graph.nodes = std::move(kept);
}

void plan(Graph& graph) {
  // For each of the graph's own values.
  std::unordered_map<Id, Node*> last_users;
  for (const Id id : graph.inputs) last_users[id] = nullptr;
  for (Node& node : graph.nodes) {
    for (const Id id : node.reads()) {
      if (const auto own = last_users.find(id); own != last_users.end()) own->second = &node;
    }
    for (const Id id : node.outputs) last_users[id] = &node;
  }
  for (const Id id : graph.outputs) {
    if (last_users.erase(id) > 0) graph.own_outputs.push_back(id);
  }
  for (const auto& [id, user] : last_users) {
    if (id != kAbsent && user != nullptr) user->last_uses.push_back(id);
  }
}

}  // namespace

void remove_unused(Program& program) {
  std::vector<bool> needed(program.slots.size());
  keep_what_is_needed(program.graph, needed);
  for (std::size_t id = 0; id < needed.size(); ++id) {
    Slot& slot = program.slots[id];
    if (!needed[id] && slot.role == Role::Constant) slot.tensor = {};
  }
}

void plan_lifetimes(Program& program) { for_each_graph(program.graph, plan); }

}  // namespace wick::onnx
