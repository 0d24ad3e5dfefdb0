// Activation checkpointing, which recomputes saved tensors during backward. A checkpoint records
// its function like any other code, and then drops the saved tensors from the new nodes. The graph
// stays whole, so hooks, `grad` and higher orders need nothing special.
#include "autograd/activation_checkpointing.hpp"

#include <wick/autograd.hpp>

#include <algorithm>
#include <unordered_set>

#include "autograd/history.hpp"
#include "autograd/record.hpp"
#include "base/fail.hpp"
#include "tensor/generator.hpp"
#include "tensor/make.hpp"

namespace wick {
namespace {

using autograd::Node;
using autograd::Saved;
using Segment = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

/// One call of the function.
struct Call {
  std::vector<Tensor> outputs;
  /// The nodes that the call made, that lead to its outputs and that save tensors, oldest first.
  std::vector<Node*> savers;
};

bool holds_tensors(const Node& node) {
  return std::ranges::any_of(node.saved, [](const Saved& kept) { return kept.values.defined(); });
}

Call record_call(const Segment& function, const std::vector<Tensor>& inputs) {
  const std::uint64_t start = Node().sequence;
  Call call{function(inputs), {}};
  std::vector<Node*> stack;
  for (const Tensor& output : call.outputs) stack.push_back(autograd::edge_of(output).node.get());
  std::unordered_set<const Node*> seen;
  while (!stack.empty()) {
    Node* node = stack.back();
    stack.pop_back();
    if (node == nullptr || node->sequence < start || !seen.insert(node).second) continue;
    if (holds_tensors(*node)) call.savers.push_back(node);
    for (const autograd::Edge& input : node->inputs) stack.push_back(input.node.get());
  }
  std::ranges::sort(call.savers, {}, &Node::sequence);
  return call;
}

/// A node's name, and the shapes and dtypes that it saves. Both calls must agree on them.
struct Outline {
  explicit Outline(const Node& node) : name(node.name) {
    for (const Saved& kept : node.saved) {
      auto& tensor = tensors.emplace_back();
      if (kept.values.defined()) tensor.emplace(kept.values.shape(), kept.values.dtype());
    }
  }

  bool operator==(const Outline&) const = default;

  std::string name;
  std::vector<std::optional<std::pair<Shape, DType>>> tensors;
};

/// While it exists, `once_per_checkpoint` on this thread appends to a log, or repeats it.
class OnceLog : detail::Pinned {
 public:
  using Entries = std::vector<std::vector<Tensor>>;

  OnceLog(Entries& entries, bool repeats)
      : entries_(entries), repeats_(repeats), outer_(std::exchange(innermost, this)) {}
  ~OnceLog() { innermost = outer_; }

  std::vector<Tensor> next(const std::function<std::vector<Tensor>()>& compute) {
    if (!repeats_)
      return entries_.emplace_back(outer_ != nullptr ? outer_->next(compute) : compute());
    if (repeated_ == entries_.size())
      fail(ErrorKind::Autograd, "a checkpoint's function must do the same ops each time");
    return entries_[repeated_++];
  }

  static inline constinit thread_local OnceLog* innermost = nullptr;

 private:
  Entries& entries_;
  bool repeats_;
  OnceLog* outer_;
  std::size_t repeated_ = 0;
};

/// Holds what is needed to call the function again, and afterwards the tensors that call saved.
class Recomputation {
 public:
  Recomputation(Segment function, const std::vector<Tensor>& inputs)
      : function_(std::move(function)),
        autocast_(thread_state().autocast),
        default_device_(thread_state().default_device),
        eval_mode_(thread_state().eval_mode) {
    // Each input is detached from its history. One that is passed twice stays one tensor.
    for (auto input = inputs.begin(); input != inputs.end(); ++input) {
      const auto earlier =
          std::find_if(inputs.begin(), input, [&](const Tensor& x) { return x.is_same(*input); });
      if (earlier != input) {
        inputs_.push_back(inputs_[earlier - inputs.begin()]);
      } else {
        inputs_.push_back(input->defined() ? alias(*input).requires_grad_(input->requires_grad())
                                           : Tensor());
      }
    }
    versions_ = input_versions();
  }

  Call first_call(const std::vector<Tensor>& inputs) {
    const ClaimLog noting(claims_, false);
    const OnceLog logging(computed_once_, false);
    Call call = record_call(function_, inputs);
    if (input_versions() != versions_)
      fail(ErrorKind::Autograd, "checkpoint: the function changed an input in place: clone it");
    for (const Node* node : call.savers) outlines_.emplace_back(*node);
    return call;
  }

  /// Restores the saved tensors of the node at `place`. They keep the version counters of the first
  /// call, so a parameter that was changed in place since then gives the usual error.
  void refill(std::size_t place, Node& node) {
    if (function_) second_call();
    for (std::size_t i = 0; i < node.saved.size(); ++i)
      node.saved[i].values = std::move(recomputed_[place][i]);
  }

 private:
  [[nodiscard]] std::vector<std::uint64_t> input_versions() const {
    std::vector<std::uint64_t> versions;
    for (const Tensor& x : inputs_)
      versions.push_back(x.defined() ? impl(x).storage->log.writes.load() : 0);
    return versions;
  }

  void second_call() {
    if (input_versions() != versions_)
      fail(ErrorKind::Autograd, "backward: a checkpoint's input has since been changed in place");
    const Call call = [&] {
      const GradMode recording(true);
      const Override autocast(thread_state().autocast, autocast_);
      const DefaultDevice placement(default_device_);
      const Override eval_mode(thread_state().eval_mode, eval_mode_);
      const Override recomputing(thread_state().recomputing, true);
      const ClaimLog repeating(claims_, true);
      const OnceLog replaying(computed_once_, true);
      return record_call(function_, inputs_);
    }();
    const auto agrees = [](const Outline& first, const Node* now) {
      return first == Outline(*now);
    };
    if (!std::ranges::equal(outlines_, call.savers, agrees)) {
      fail(ErrorKind::Autograd,
           "backward: a checkpoint's function saved other tensors than in its first call: it must "
           "do the same ops each time, in the same mode");
    }
    std::vector<std::vector<Tensor>> recomputed;
    for (const Node* node : call.savers) {
      std::vector<Tensor>& tensors = recomputed.emplace_back();
      for (const Saved& kept : node->saved) tensors.push_back(kept.values);
    }
    recomputed_ = std::move(recomputed);
    function_ = nullptr;
    inputs_.clear();
  }

  Segment function_;
  decltype(ThreadState::autocast) autocast_;
  Device default_device_;
  bool eval_mode_;
  std::vector<Tensor> inputs_;
  std::vector<std::uint64_t> versions_;
  std::vector<Claim> claims_;
  OnceLog::Entries computed_once_;
  std::vector<Outline> outlines_;
  std::vector<std::vector<Tensor>> recomputed_;
};

}  // namespace

std::vector<Tensor> autograd::once_per_checkpoint(
    const std::function<std::vector<Tensor>()>& compute) {
  return OnceLog::innermost != nullptr ? OnceLog::innermost->next(compute) : compute();
}

std::vector<Tensor> checkpoint(Segment function, const std::vector<Tensor>& inputs) {
  if (!function) fail(ErrorKind::Value, "checkpoint: the function is empty");
  if (!is_grad_enabled()) return function(inputs);
  const auto recomputation = std::make_shared<Recomputation>(std::move(function), inputs);
  Call call = recomputation->first_call(inputs);
  for (std::size_t place = 0; place < call.savers.size(); ++place) {
    // The node owns this function, and so outlives it.
    Node* node = call.savers[place];
    const auto recomputed = [recomputation, place, node] {
      if (!holds_tensors(*node)) recomputation->refill(place, *node);
      return node->unpack();
    };
    node->gradient = [recomputed, gradient = node->gradient](
                         const Gradients& grads, const Needs& needs, const Gradients& /*saved*/) {
      return gradient(grads, needs, recomputed());
    };
    if (node->rows_gradient) {
      node->rows_gradient = [recomputed, rows = node->rows_gradient](const Tensor& grad,
                                                                     const Gradients& /*saved*/) {
        return rows(grad, recomputed());
      };
    }
    node->add_gradient = nullptr;
    for (Saved& kept : node->saved) kept.values = Tensor();
  }
  return std::move(call.outputs);
}

Tensor checkpoint(std::function<Tensor(const Tensor&)> function, const Tensor& input) {
  if (!function) fail(ErrorKind::Value, "checkpoint: the function is empty");
  const auto on_lists = [function = std::move(function)](const std::vector<Tensor>& inputs) {
    return std::vector<Tensor>{function(inputs[0])};
  };
  return checkpoint(Segment(on_lists), std::vector<Tensor>{input})[0];
}

}  // namespace wick
