#include "autograd/node.hpp"

#include <wick/autograd.hpp>

#include <algorithm>
#include <atomic>

#include "autograd/history.hpp"
#include "autograd/primitives.hpp"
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

Tensor Sink::get() const {
  const std::scoped_lock lock(mutex_);
  return gradient_;
}

void Sink::set(Tensor gradient) {
  const std::scoped_lock lock(mutex_);
  std::swap(gradient_, gradient);
  ++changes_;
  damage_ = Damage::None;
}

Sink::Receipt Sink::add(Tensor gradient) {
  const std::scoped_lock lock(mutex_);
  if (!open_) return {};
  const bool was_empty = !gradient_.defined();
  if (was_empty) {
    gradient_ = take_or_copy(std::move(gradient), strides_);
  } else if (is_grad_enabled()) {
    gradient_ = sum_of(gradient_, gradient);
  } else {
    add_to(gradient_, gradient);
  }
  if (damage_ == Damage::Missed) damage_ = Damage::None;
  return {++changes_, was_empty};
}

bool Sink::take_back(const Receipt& receipt) {
  if (receipt.change == 0) return true;
  // The gradient's history may own this sink, so it is destroyed after the lock is released.
  Tensor dropped;
  const std::scoped_lock lock(mutex_);
  if (!receipt.was_empty || receipt.change != changes_) return false;
  std::swap(gradient_, dropped);
  return true;
}

Sink::Damage Sink::damage() const {
  const std::scoped_lock lock(mutex_);
  return damage_;
}

void Sink::mark(Damage damage) {
  const std::scoped_lock lock(mutex_);
  if (open_) damage_ = std::max(damage_, damage);
}

void fail_damaged() {
  fail(ErrorKind::Autograd,
       "a gradient is incomplete, because a backward has failed or been cancelled: call zero_grad, "
       "and run the forward and the backward again");
}

void Sink::set_open(bool open) {
  const std::scoped_lock lock(mutex_);
  open_ = open;
}

}  // namespace wick::autograd
