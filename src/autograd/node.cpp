#include "autograd/node.hpp"

#include <wick/autograd.hpp>

#include <algorithm>
#include <atomic>

#include "autograd/history.hpp"
#include "base/fail.hpp"
#include "tensor/make.hpp"

namespace wick::autograd {

void destroy(Node* node) {
  static constinit thread_local Node* waiting = nullptr;
  static constinit thread_local bool draining = false;
  node->next_to_free = std::exchange(waiting, node);
  if (std::exchange(draining, true)) return;
  while (waiting != nullptr) delete std::exchange(waiting, waiting->next_to_free);
  draining = false;
}

Node::Node() {
  static constinit std::atomic<std::uint64_t> count = 0;
  sequence = count.fetch_add(1, std::memory_order_relaxed);
}

std::vector<Tensor> Node::unpack() {
  if (released) {
    fail(ErrorKind::Autograd,
         "backward: an earlier pass freed the tensors that {} saved: give that pass retain_graph",
         name);
  }
  std::vector<Tensor> tensors;
  tensors.reserve(saved.size());
  for (const Saved& kept : saved) {
    Tensor& tensor = tensors.emplace_back(kept.values);
    if (!tensor.defined()) continue;
    if (impl(tensor).storage->log.writes != kept.version) {
      fail(ErrorKind::Autograd,
           "backward: a {} {} tensor that {} saved has since been changed in place", tensor.dtype(),
           tensor.shape(), name);
    }
    if (!is_grad_enabled() || (!kept.is_output && !kept.edge.node)) continue;
    tensor = alias(tensor);
    set_edge(tensor, kept.is_output ? Edge{Ref<Node>::share(this), kept.edge.output} : kept.edge);
  }
  return tensors;
}

void Node::release_saved() {
  if (std::ranges::none_of(saved, [](const Saved& kept) { return kept.values.defined(); })) return;
  saved.clear();
  released = true;
}

}  // namespace wick::autograd
