// Trial deletion over the autograd graph: which nodes would be freed together with some handles. A
// garbage collector needs that to collect a tensor that only its own hook refers to.
#include <unordered_map>
#include <unordered_set>

#include "autograd/history.hpp"
#include "capi/handles.hpp"

namespace wick::capi {
namespace {

struct GraphLock {
  explicit GraphLock(std::span<const Tensor> tensors) : exclusive(tensors) {}

  ExclusiveUse exclusive;
  std::unordered_set<std::uint64_t> owned_nodes;
};

/// A node is owned once all of its references have been found. Only then are its edges read, so no
/// other thread can be changing them.
std::unordered_set<std::uint64_t> nodes_owned_by(std::span<const Tensor> tensors) {
  std::unordered_map<const autograd::Node*, long> found;
  std::vector<const autograd::Node*> references;
  for (const Tensor& x : tensors) references.push_back(autograd::edge_of(x).node.get());
  std::unordered_set<std::uint64_t> owned;
  while (!references.empty()) {
    const autograd::Node* node = references.back();
    references.pop_back();
    if (node == nullptr || ++found[node] != node->use_count()) continue;
    owned.insert(node->sequence);
    for (const autograd::Edge& input : node->inputs) references.push_back(input.node.get());
    for (const autograd::Saved& saved : node->saved) references.push_back(saved.edge.node.get());
  }
  return owned;
}

}  // namespace

WICK_HANDLE_KIND(GraphLock, "lock");

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_tensor_node(wick_tensor tensor, uint64_t* node) {
  return guard("node", node, [&] {
    const autograd::Edge edge = autograd::edge_of(tensor_at(tensor));
    if (!edge.node) fail(ErrorKind::Autograd, "the tensor does not require a gradient");
    return edge.node->sequence;
  });
}

wick_error* wick_graph_lock(wick_tensors tensors, wick_handle* lock) {
  return guard("graph_lock", lock, [&]() -> wick_handle {
    const std::size_t uses = count_uses();
    const std::vector<Tensor> locked = tensors_at(tensors);
    end_uses(uses);
    // One reference to each tensor is its handle's, and the other is this function's.
    const auto is_shared = [](const Tensor& x) { return impl(x).use_count() != 2; };
    // The first test keeps a model's weight from being locked even briefly.
    if (std::ranges::any_of(locked, is_shared)) return 0;
    auto made = std::make_shared<GraphLock>(locked);
    if (!made->exclusive.is_granted() || std::ranges::any_of(locked, is_shared)) return 0;
    made->owned_nodes = nodes_owned_by(locked);
    return new_handle(std::move(made));
  });
}

wick_error* wick_graph_lock_owns(wick_handle lock, uint64_t node, wick_bool* owns) {
  return guard("graph_lock_owns", owns,
               [&] { return object_at<GraphLock>(lock)->owned_nodes.contains(node) ? 1 : 0; });
}
