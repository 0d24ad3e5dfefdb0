// Reverse-mode automatic differentiation. It runs the graph on the calling thread, without
// recursion, in reverse topological order. Of the nodes that are ready, the newest runs first,
// which frees memory in the reverse of the order it was allocated and fixes the order of sums.
#include <wick/autograd.hpp>

#include <algorithm>
#include <queue>
#include <unordered_map>

#include "autograd/anomaly.hpp"
#include "autograd/history.hpp"
#include "autograd/primitives.hpp"
#include "base/dtypes.hpp"
#include "base/fail.hpp"
#include "base/thread_state.hpp"

namespace wick {
namespace autograd {
namespace {

void check_gradient(const Tensor& gradient, const Output& output, std::string_view source) {
  if (gradient.shape() != output.shape) {
    fail(ErrorKind::Shape, "{} is {} but the tensor is {}", source, gradient.shape(), output.shape);
  }
  if (is_complex(gradient.dtype()) != is_complex(output.dtype)) {
    fail(ErrorKind::DType, "{} is {} but the tensor is {}", source, gradient.dtype(), output.dtype);
  }
}

Edge root_edge(const Tensor& tensor) {
  if (!tensor.requires_grad()) {
    fail(ErrorKind::Autograd,
         "the tensor does not require a gradient: none of its inputs does, it was made under "
         "NoGrad, or it is a gradient that was taken without create_graph");
  }
  return edge_of(tensor);
}

/// The gradient that a backward pass starts from at `tensor`: the one given, or else 1.
Tensor root_gradient(const Tensor& tensor, const Tensor& given) {
  const Output output(tensor);
  if (given.defined()) {
    check_gradient(given, output, "the gradient");
    return conform(given, output);
  }
  if (tensor.numel() != 1 || is_complex(tensor.dtype())) {
    fail(ErrorKind::Autograd,
         "a {} {} tensor needs a gradient to start from: only one real number can go without",
         tensor.dtype(), tensor.shape());
  }
  return filled_like(output, 1);
}

class Pass {
 public:
  /// Without targets, as in `backward`, gradients accumulate in the tensors' `grad` sinks.
  Pass(const std::vector<Edge>& roots, const std::vector<Edge>& targets)
      : fills_sinks_(targets.empty()), results_(targets.size()) {
    for (const Edge& root : roots) discover(root.node.get());
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const auto found = tasks_.find(targets[i].node.get());
      if (found != tasks_.end()) found->second.wanted.emplace_back(targets[i].output, i);
    }
    plan();
  }

  void deliver(const Edge& edge, Tensor gradient) {
    Task& task = tasks_.at(edge.node.get());
    task.grads.resize(edge.node->outputs.size());
    Tensor& total = task.grads[edge.output];
    total = total.defined() ? sum_of(std::move(total), std::move(gradient)) : std::move(gradient);
  }

  void refuse_partial_sinks() const {
    for_each_sink([](const Sink& sink) {
      if (sink.damage() == Sink::Damage::Partial) fail_damaged();
    });
  }

  /// After a failure, undoes the accumulations that it can, and marks every sink as damaged. It
  /// allocates nothing.
  void abandon() {
    bool undone = true;
    for (const auto& [sink, receipt] : added_) undone = sink->take_back(receipt) && undone;
    for_each_sink(
        [&](Sink& sink) { sink.mark(undone ? Sink::Damage::Missed : Sink::Damage::Partial); });
  }

  [[nodiscard]] bool reaches(const Edge& target) const {
    return tasks_.contains(target.node.get());
  }

  Gradients run(bool retain_graph) {
    // Backward must use the dtypes and devices of the forward, so both defaults are turned off.
    const Override no_autocast(thread_state().autocast, {});
    const DefaultDevice no_default(Device::cpu());
    while (!ready_.empty()) {
      Task& task = *ready_.top();
      ready_.pop();
      execute(task, retain_graph);
    }
    return std::move(results_);
  }

 private:
  struct Task {
    /// The task owns its node, because a hook may drop the tensors that keep the graph alive.
    Ref<Node> node;
    Gradients grads;
    /// What sparse lookups add to the gradient of a leaf.
    std::vector<Rows> rows;
    /// Marks the gradients that only this pass refers to, which it may therefore write in place.
    std::vector<bool> copied;
    /// Each pair is an output's number and the index of its gradient in the results.
    std::vector<std::pair<std::size_t, std::size_t>> wanted;
    int64_t waiting_for = 0;
    /// Whether the gradients of the node's outputs are needed, and whether those of its inputs are.
    bool needed = false;
    bool propagates = false;

    // A leaf runs as soon as it is ready, so that its gradient is complete as early as possible.
    [[nodiscard]] std::uint64_t priority() const {
      return node->inputs.empty() ? UINT64_MAX : node->sequence;
    }
  };

  struct Later {
    bool operator()(const Task* a, const Task* b) const { return a->priority() < b->priority(); }
  };

  void discover(Node* root) {
    std::vector<Node*> stack{root};
    while (!stack.empty()) {
      Node* node = stack.back();
      stack.pop_back();
      const auto [entry, fresh] = tasks_.try_emplace(node);
      if (!fresh) continue;
      entry->second.node = Ref<Node>::share(node);
      order_.push_back(&entry->second);
      for (const Edge& input : node->inputs) {
        if (input.node) stack.push_back(input.node.get());
      }
    }
  }

  /// Returns null if the gradient for `edge` is not needed.
  Task* needed_task(const Edge& edge) {
    Task* task = edge.node ? &tasks_.at(edge.node.get()) : nullptr;
    return task != nullptr && task->needed ? task : nullptr;
  }

  void plan() {
    std::ranges::sort(order_, {}, [](const Task* task) { return task->node->sequence; });
    for (Task* task : order_) {
      for (const Edge& input : task->node->inputs) {
        if (Task* next = needed_task(input)) {
          ++next->waiting_for;
          task->propagates = true;
        }
      }
      task->needed = fills_sinks_ || task->propagates || !task->wanted.empty();
    }
    for (Task* task : order_) {
      if (task->needed && task->waiting_for == 0) ready_.push(task);
    }
  }

  template <class Visit>
  void for_each_sink(const Visit& visit) const {
    for (const Task* task : order_) {
      for (const Output& output : task->node->outputs) {
        if (output.sink) visit(*output.sink);
      }
    }
  }

  static void run_hooks(const Output& output, Tensor& gradient) {
    for (const auto& hook : output.hooks->snapshot()) {
      Tensor replacement = (*hook)(gradient);
      if (!replacement.defined()) continue;
      check_gradient(replacement, output, "backward: what a hook returned");
      gradient = conform(std::move(replacement), output);
    }
  }

  void execute(Task& task, bool retain_graph) {
    Node& node = *task.node;
    const Span span(node.inputs.empty() ? "accumulate_grad" : node.name, !node.inputs.empty());
    if (!task.rows.empty()) settle_rows(task);
    Gradients grads = std::move(task.grads);
    for (std::size_t i = 0; i < grads.size(); ++i) {
      const Output& output = node.outputs[i];
      if (!grads[i].defined()) continue;
      if (output.hooks) run_hooks(output, grads[i]);
      if (fills_sinks_ && output.sink) {
        Sink::Receipt& receipt = added_.emplace_back(output.sink, Sink::Receipt()).second;
        receipt = output.sink->add(task.propagates ? grads[i] : std::move(grads[i]));
      }
    }
    for (const auto& [output, place] : task.wanted) {
      if (!grads.empty()) results_[place] = grads[output];
    }
    if (!task.propagates) return;

    Gradients results =
        grads.empty() || deliver_rows(node, grads[0]) || add_in_place(node, grads[0])
            ? Gradients(node.inputs.size())
            : differentiate(node, std::move(grads));
    if (!retain_graph) node.release_saved();
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const Edge& input = node.inputs[i];
      Task* next = needed_task(input);
      if (next == nullptr) continue;
      if (results[i].defined()) {
        const Output& output = input.node->outputs[input.output];
        if (!broadcasts_to(output.shape, results[i].shape())) {
          fail(ErrorKind::Shape, "backward: {} gave a gradient of {} for its input {}, which is {}",
               node.name, results[i].shape(), i, output.shape);
        }
        deliver_from(node, i, conform(std::move(results[i]), output));
      }
      if (--next->waiting_for == 0) ready_.push(next);
    }
  }

  /// Delivers the gradient that a node gave for its input `i`.
  void deliver_from(const Node& node, std::size_t i, Tensor gradient) {
    const Edge& input = node.inputs[i];
    if (detects_anomalies_) check_for_nan(gradient, node.name, i);
    deliver(input, std::move(gradient));
    if (!detects_anomalies_) return;
    // Two uses of a tensor may give opposite infinities, of which only the sum is NaN.
    check_for_nan(tasks_.at(input.node.get()).grads[input.output],
                  text("{}, summed with the other uses of that input,", node.name), i);
  }

  /// Tries to give a sparse lookup's gradient to its table as rows, and says if it did. Only a
  /// leaf's sink can hold rows. They have no history, and a GPU graph cannot capture their varying
  /// number.
  bool deliver_rows(Node& node, const Tensor& grad) {
    if (!node.rows_gradient || !fills_sinks_ || is_grad_enabled()) return false;
    const Node& table = *node.inputs[0].node;
    if (!table.inputs.empty() || thread_state().capture != nullptr) return false;
    std::vector<Rows>& parts = tasks_.at(&table).rows;
    parts.push_back(node.rows_gradient(grad, node.unpack()));
    if (detects_anomalies_) check_for_nan(coalesced(parts).values, node.name, 0);
    return true;
  }

  /// Adds a leaf's rows to its sink, or to its dense gradient if it has one or a hook must see one.
  void settle_rows(Task& task) {
    const Output& output = task.node->outputs[0];
    std::vector<Rows> rows = std::exchange(task.rows, {});
    if (!task.grads.empty() || (output.hooks && !output.hooks->snapshot().empty())) {
      if (task.grads.empty()) task.grads.push_back(filled_like(output, 0));
      task.grads[0] = writable(std::move(task.grads[0]));
      add_to(task.grads[0], coalesced(rows));
    } else if (output.sink) {
      Sink::Receipt& receipt = added_.emplace_back(output.sink, Sink::Receipt()).second;
      receipt = output.sink->add(std::move(rows));
    }
  }

  /// The gradient that has accumulated for `edge` so far, made safe to write in place. It is
  /// undefined if there is none yet.
  Tensor running_total(const Edge& edge, int views_to_follow) {
    Task& task = tasks_.at(edge.node.get());
    if (!task.grads.empty() && task.grads[edge.output].defined()) {
      Tensor& total = task.grads[edge.output];
      task.copied.resize(task.grads.size());
      if (!task.copied[edge.output]) total = writable(std::move(total));
      task.copied[edge.output] = true;
      return total;
    }
    // A view's node can be skipped if no hook, sink or target observes its own gradient.
    const Node& node = *task.node;
    const Output& output = node.outputs[edge.output];
    if (!node.same_view || views_to_follow == 0 || !task.propagates || !task.wanted.empty() ||
        output.hooks || output.sink) {
      return {};
    }
    const Tensor total = running_total(node.inputs[0], views_to_follow - 1);
    return total.defined() ? node.same_view(total) : total;
  }

  /// Tries to add the node's input gradient straight into the accumulated one, and says if it did.
  bool add_in_place(Node& node, const Tensor& grad) {
    constexpr int kMostViews = 8;
    if (detects_anomalies_) return false;
    const Tensor total = node.add_gradient ? running_total(node.inputs[0], kMostViews) : Tensor();
    if (total.defined()) node.add_gradient(total, grad, node.unpack());
    return total.defined();
  }

  Gradients differentiate(Node& node, Gradients grads) {
    if (!node.gradient) fail(ErrorKind::Autograd, "backward: {} has no gradient", node.name);
    for (std::size_t i = 0; i < grads.size(); ++i) {
      if (!grads[i].defined() && !node.takes_undefined) grads[i] = filled_like(node.outputs[i], 0);
    }
    Needs needs;
    for (const Edge& input : node.inputs) needs.push_back(needed_task(input) != nullptr);
    Gradients results = node.gradient(grads, needs, node.unpack());
    if (results.size() != node.inputs.size()) {
      fail(ErrorKind::Autograd, "backward: {} gave {} gradients for {} inputs", node.name,
           results.size(), node.inputs.size());
    }
    return results;
  }

  bool fills_sinks_;
  bool detects_anomalies_ = is_anomaly_enabled();
  Gradients results_;
  std::unordered_map<const Node*, Task> tasks_;
  std::vector<Task*> order_;
  std::vector<std::pair<std::shared_ptr<Sink>, Sink::Receipt>> added_;
  std::priority_queue<Task*, std::vector<Task*>, Later> ready_;
};

Pass plan_grad(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
               const GradOptions& options) {
  const Op op("grad");
  if (outputs.empty() || inputs.empty())
    fail(ErrorKind::Value, "there must be at least one output and one input");
  const std::vector<Tensor>& given = options.grad_outputs;
  if (!given.empty() && given.size() != outputs.size()) {
    fail(ErrorKind::Value, "there are {} grad_outputs for {} outputs", given.size(),
         outputs.size());
  }
  std::vector<Edge> roots;
  for (const Tensor& output : outputs) roots.push_back(root_edge(output));
  std::vector<Edge> targets;
  for (const Tensor& input : inputs) {
    if (!input.requires_grad())
      fail(ErrorKind::Autograd, "input {} does not require a gradient", targets.size());
    targets.push_back(edge_of(input));
  }
  Pass pass(roots, targets);
  for (std::size_t i = 0; i < roots.size(); ++i)
    pass.deliver(roots[i], root_gradient(outputs[i], given.empty() ? kNoTensor : given[i]));
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (!options.allow_unused && !pass.reaches(targets[i])) {
      fail(ErrorKind::Autograd,
           "the outputs do not depend on input {}: set allow_unused if that is right", i);
    }
  }
  return pass;
}

}  // namespace
}  // namespace autograd

void Tensor::backward(const OptionalTensor& gradient, const BackwardOptions& options) const {
  const GradMode mode(options.create_graph);
  std::optional<Op> op(std::in_place, "backward");
  const autograd::Edge root = autograd::root_edge(*this);
  autograd::Pass pass({root}, {});
  try {
    pass.refuse_partial_sinks();
    pass.deliver(root, autograd::root_gradient(*this, gradient));
    // From here on, errors and profiler spans carry each node's own name.
    op.reset();
    pass.run(options.retain_graph.value_or(options.create_graph));
  } catch (...) {
    pass.abandon();
    throw;
  }
}

std::vector<Tensor> grad(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
                         const GradOptions& options) {
  const GradMode mode(options.create_graph);
  std::vector<Tensor> results = autograd::plan_grad(outputs, inputs, options)
                                    .run(options.retain_graph.value_or(options.create_graph));
  for (std::size_t i = 0; i < results.size() && !options.allow_unused; ++i) {
    if (!results[i].defined()) results[i] = autograd::filled_like(autograd::Output(inputs[i]), 0);
  }
  return results;
}

}  // namespace wick
