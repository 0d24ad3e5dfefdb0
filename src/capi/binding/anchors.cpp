#include "capi/binding/anchors.hpp"

#include <unordered_set>

#include "autograd/inspection.hpp"
#include "capi/binding/functions.hpp"
#include "capi/handles.hpp"

using namespace wick;
using namespace wick::capi;

uint64_t wick_go_next_node() { return autograd::Node().sequence; }

wick_error* wick_go_anchor(wick_tensors outputs, uint64_t first_node, wick_ints callbacks) {
  return guard("anchor", [&] {
    const auto ids = items_of(callbacks);
    const binding::Anchor anchor{std::make_shared<std::vector<int64_t>>(ids.begin(), ids.end())};
    const std::vector<Tensor> tensors = tensors_at(outputs);
    std::vector<autograd::Node*> stack;
    for (const Tensor& output : tensors) {
      if (output.defined()) stack.push_back(autograd::held_node(impl(output)));
    }
    const std::unordered_set<autograd::Node*> last(stack.begin(), stack.end());
    std::unordered_set<const autograd::Node*> seen;
    while (!stack.empty()) {
      autograd::Node* node = stack.back();
      stack.pop_back();
      if (node == nullptr || node->sequence < first_node || !seen.insert(node).second) continue;
      for (const autograd::Edge& input : node->inputs) stack.push_back(input.node.get());
      // A custom function has one node. A checkpoint's function is held by those that save tensors.
      if (!last.contains(node) && node->saved.empty()) continue;
      auto& hooks = node->outputs.front().hooks;
      if (!hooks) hooks = std::make_shared<autograd::GradientHooks>();
      hooks->add(anchor);
    }
  });
}
