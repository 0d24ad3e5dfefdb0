// A depth-first search with a stack of its own, because a chain of nodes may be of any length.
#include "models/onnx/format/node_order.hpp"

#include "models/onnx/format/message.hpp"

namespace wick::onnx {

void sort_nodes(const Program& program, Graph& graph) {
  enum class State : std::uint8_t { New, Waiting, Placed };
  struct Visit {
    std::size_t node;
    std::vector<Id> unchecked;
  };

  std::unordered_map<Id, std::size_t> producers;
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const Id id : graph.nodes[i].outputs) producers.emplace(id, i);
  }
  std::vector<State> states(graph.nodes.size(), State::New);
  std::vector<Visit> stack;
  const auto start = [&](std::size_t node) {
    if (states[node] != State::New) return;
    states[node] = State::Waiting;
    stack.push_back({node, graph.nodes[node].reads()});
  };
  std::vector<Node> sorted;
  for (std::size_t first = 0; first < graph.nodes.size(); ++first) {
    for (start(first); !stack.empty();) {
      Visit& visit = stack.back();
      if (visit.unchecked.empty()) {
        states[visit.node] = State::Placed;
        sorted.push_back(std::move(graph.nodes[visit.node]));
        stack.pop_back();
        continue;
      }
      const auto producer = producers.find(visit.unchecked.back());
      visit.unchecked.pop_back();
      if (producer == producers.end()) continue;
      if (states[producer->second] == State::Waiting)
        damaged(text(R"(the value "{}" depends on itself)", program.slots[producer->first].name));
      start(producer->second);
    }
  }
  graph.nodes = std::move(sorted);
}

}  // namespace wick::onnx
