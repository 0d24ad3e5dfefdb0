#include "autograd/history.hpp"

#include <wick/autograd.hpp>

#include <algorithm>

#include "autograd/inspection.hpp"
#include "autograd/primitives.hpp"
#include "base/dtypes.hpp"
#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "tensor/layout.hpp"
#include "tensor/make.hpp"

namespace wick {
namespace autograd {
namespace {

struct History final : Attachment {
  explicit History(Edge edge) : edge(std::move(edge)) {}

  // A gradient computed with `create_graph` holds the graph, which holds the sink that holds the
  // gradient. Clearing the sink breaks that reference cycle.
  ~History() override {
    if (!sink) return;
    sink->set_open(false);
    sink->set({});
  }

  [[nodiscard]] Output& output() const { return edge.node->outputs[edge.output]; }
  [[nodiscard]] bool is_leaf() const { return edge.node->inputs.empty(); }

  Edge edge;
  std::shared_ptr<Sink> sink;
};

History* stored_history(const TensorImpl& x) { return static_cast<History*>(x.history.get()); }

// `Module::to` gives a parameter new storage, after which its old views no longer have a base.
TensorImpl* base_of(const TensorImpl& x) {
  return x.base && x.base->storage.get() == x.storage.get() ? x.base.get() : nullptr;
}

bool is_stale(const TensorImpl& x) {
  const TensorImpl* base = base_of(x);
  return base != nullptr && !x.untracked && base->rewrites != x.rewrites && base->requires_grad;
}

Ref<Node> node_for(const Tensor& output, std::string_view name) {
  auto node = make_ref<Node>();
  node->name = name;
  node->outputs.emplace_back(output);
  return node;
}

/// Returns the history of `x`. If `x` is a view whose base has been modified in place, its graph
/// node is rebuilt first.
History* current_history(const Tensor& x) {
  TensorImpl& view = impl(x);
  if (is_stale(view)) {
    const TensorImpl& base = *view.base;
    Ref<Node> node = node_for(x, "a view");
    node->inputs.push_back(stored_history(base)->edge);
    node->gradient = [base = Region(base), view = Region(view)](const Gradients& grads,
                                                                const Needs&, const Gradients&) {
      return Gradients{gradient_of_base(grads[0], base, view)};
    };
    view.rewrites = base.rewrites;
    set_edge(x, {std::move(node)});
  }
  return stored_history(view);
}

Sink& sink_of(const Tensor& x) {
  if (current_history(x) == nullptr)
    impl(x).history = std::make_unique<History>(Edge{node_for(x, "a leaf")});
  History& history = *stored_history(impl(x));
  if (!history.sink) {
    history.sink = std::make_shared<Sink>(result_strides(x.shape(), {x}));
    if (history.is_leaf()) history.output().sink = history.sink;
  }
  return *history.sink;
}

Sink* readable_sink(const Tensor& x) {
  Sink* sink = existing_sink(x);
  if (sink != nullptr && sink->damage() == Sink::Damage::Partial) fail_damaged();
  return sink;
}

History& tracked_history(const Tensor& x) {
  if (!x.requires_grad()) fail(ErrorKind::Autograd, "the tensor does not require a gradient");
  return *current_history(x);
}

}  // namespace

Edge edge_of(const Tensor& x) {
  return x.defined() && x.requires_grad() ? current_history(x)->edge : Edge();
}

Node* held_node(const TensorImpl& tensor) {
  const History* history = stored_history(tensor);
  return history != nullptr ? history->edge.node.get() : nullptr;
}

Sink* existing_sink(const Tensor& x) {
  const History* history = stored_history(impl(x));
  return history != nullptr ? history->sink.get() : nullptr;
}

void check_gradient_is_whole(const Tensor& x) {
  const Sink* sink = existing_sink(x);
  if (sink != nullptr && sink->damage() != Sink::Damage::None) fail_damaged();
}

std::optional<Rows> gradient_rows(const Tensor& x) {
  Sink* sink = readable_sink(x);
  return sink != nullptr ? sink->rows() : std::nullopt;
}

void set_edge(const Tensor& x, Edge edge) {
  TensorImpl& tensor = impl(x);
  tensor.requires_grad = true;
  History* history = stored_history(tensor);
  if (history == nullptr || history->is_leaf()) {
    tensor.history = std::make_unique<History>(std::move(edge));
    return;
  }
  // After an in-place op, `retain_grad` applies to the new values, but hooks stay with the old
  // ones.
  std::shared_ptr<Sink> retained = std::move(history->output().sink);
  history->edge = std::move(edge);
  history->output().sink = std::move(retained);
}

Tensor make_view(const Tensor& x, Layout layout, std::optional<DType> dtype) {
  Tensor view = alias(x, std::move(layout), dtype.value_or(x.dtype()));
  TensorImpl& source = impl(x);
  TensorImpl& made = impl(view);
  made.base = Ref<TensorImpl>::share(base_of(source) != nullptr ? source.base.get() : &source);
  made.rewrites = made.base->rewrites;
  made.untracked = source.untracked || (!is_grad_enabled() && x.requires_grad());
  return view;
}

bool tracks_write(const Tensor& x, Tensors sources) {
  TensorImpl& tensor = impl(x);
  if (!is_grad_enabled() || !is_inexact(tensor.dtype)) return false;
  const TensorImpl* base = base_of(tensor);
  const TensorImpl& root = base != nullptr ? *base : tensor;
  const auto is_tracked = [](const Tensor& source) {
    return source.defined() && source.requires_grad();
  };
  if (!root.requires_grad && !tensor.requires_grad && std::ranges::none_of(sources, is_tracked))
    return false;

  if (root.requires_grad && stored_history(root)->is_leaf()) {
    fail(ErrorKind::Autograd,
         "cannot change {} that requires a gradient in place: use NoGrad, or clone it",
         base != nullptr ? "a view of a leaf" : "a leaf");
  }
  if (tensor.untracked) {
    fail(ErrorKind::Autograd,
         "cannot differentiate a write to a view that was made under NoGrad or by a Function: "
         "clone it first");
  }
  if (base != nullptr && may_overlap_itself(base->layout)) {
    fail(ErrorKind::Autograd,
         "cannot differentiate a write to a view of a tensor whose elements share memory: clone it "
         "first");
  }
  if (base != nullptr && !lies_within(tensor, *base)) {
    fail(ErrorKind::Autograd,
         "cannot differentiate a write to a view that reaches outside the tensor that it was made "
         "of: clone it first");
  }
  return true;
}

void rewrite_history(const Tensor& x, const Tensor& written) {
  TensorImpl* base = base_of(impl(x));
  if (base == nullptr) {
    set_edge(x, edge_of(written));
    ++impl(x).rewrites;
    return;
  }
  const Tensor whole = handle_of(*base);
  Ref<Node> node = node_for(whole, "a write to a view");
  node->inputs = {edge_of(whole), edge_of(written)};
  node->gradient = [base = Region(*base), view = Region(impl(x))](const Gradients& grads,
                                                                  const Needs&, const Gradients&) {
    return gradients_of_write(grads[0], base, view);
  };
  set_edge(whole, {std::move(node)});
  ++base->rewrites;
}

void replace_layout(const Tensor& x, const Tensor& view) {
  if (x.is_leaf() && (x.requires_grad() || x.grad().defined())) {
    fail(ErrorKind::Autograd,
         "cannot change the layout of a leaf that requires or has a gradient: take a view of it");
  }
  TensorImpl& tensor = impl(x);
  const bool retains_grad = !x.is_leaf() && stored_history(tensor)->sink;
  tensor.layout = impl(view).layout;
  tensor.numel = impl(view).numel;
  tensor.contiguous = impl(view).contiguous;
  tensor.history = nullptr;
  if (view.requires_grad()) set_edge(x, edge_of(view));
  if (retains_grad) x.retain_grad();
}

void replace_values(const Tensor& leaf, const Tensor& values, const Tensor& gradient) {
  TensorImpl& tensor = impl(leaf);
  const TensorImpl& fresh = impl(values);
  const History* old = stored_history(tensor);
  const auto hooks = old != nullptr ? old->output().hooks : nullptr;
  tensor.storage = fresh.storage;
  tensor.layout = fresh.layout;
  tensor.numel = fresh.numel;
  tensor.dtype = fresh.dtype;
  tensor.contiguous = fresh.contiguous;
  tensor.base = {};
  tensor.untracked = false;
  if (old == nullptr) return;
  tensor.history = nullptr;
  sink_of(leaf).set(gradient);
  stored_history(tensor)->output().hooks = hooks;
}

}  // namespace autograd

using autograd::current_history;

bool is_grad_enabled() { return thread_state().grad_enabled; }

GradMode::GradMode(bool enabled) : previous_(std::exchange(thread_state().grad_enabled, enabled)) {}

GradMode::~GradMode() { thread_state().grad_enabled = previous_; }

bool Tensor::requires_grad() const {
  return impl(*this).requires_grad || autograd::is_stale(*impl_);
}

bool Tensor::is_leaf() const { return !requires_grad() || current_history(*this)->is_leaf(); }

Tensor Tensor::requires_grad_(bool requires_grad) const {
  const Op op("requires_grad_");
  if (requires_grad == this->requires_grad()) return *this;
  if (!is_leaf())
    fail(ErrorKind::Autograd, "only a leaf can stop requiring a gradient: use detach");
  if (!is_inexact(dtype())) {
    fail(ErrorKind::DType, "only floating and complex tensors can require a gradient, not {}",
         dtype());
  }
  // A view that becomes a leaf no longer shares its base's history.
  impl_->base = {};
  impl_->untracked = false;
  autograd::sink_of(*this).set_open(requires_grad);
  impl_->requires_grad = requires_grad;
  return *this;
}

Tensor Tensor::detach_() const {
  const Op op("detach_");
  if (is_leaf()) return requires_grad_(false);
  if (autograd::base_of(*impl_) != nullptr)
    fail(ErrorKind::Autograd, "a view cannot be detached in place: use detach");
  impl_->history = nullptr;
  impl_->requires_grad = false;
  return *this;
}

Tensor Tensor::grad() const {
  const Op op("grad");
  autograd::Sink* sink = autograd::readable_sink(*this);
  return sink != nullptr ? sink->get() : Tensor();
}

void Tensor::set_grad(const OptionalTensor& gradient) const {
  const Op op("set_grad");
  if (!gradient.defined() && autograd::existing_sink(*this) == nullptr) return;
  if (gradient.defined()) {
    if (gradient.shape() != shape()) {
      fail(ErrorKind::Shape, "the gradient is {} but the tensor is {}", gradient.shape(), shape());
    }
    if (gradient.dtype() != dtype()) {
      fail(ErrorKind::DType, "the gradient is {} but the tensor is {}", gradient.dtype(), dtype());
    }
    if (gradient.device() != device()) {
      fail(ErrorKind::Device, "the gradient is on {} but the tensor is on {}", gradient.device(),
           device());
    }
    if (gradient.is_alias_of(*this))
      fail(ErrorKind::Value, "a tensor cannot share memory with its gradient");
  }
  autograd::sink_of(*this).set(gradient);
}

void Tensor::retain_grad() const {
  const Op op("retain_grad");
  autograd::History& history = autograd::tracked_history(*this);
  autograd::sink_of(*this);
  history.output().sink = history.sink;
}

HookHandle Tensor::register_hook(std::function<Tensor(const Tensor&)> hook) const {
  const Op op("register_hook");
  if (!hook) fail(ErrorKind::Value, "the hook is empty");
  auto& hooks = autograd::tracked_history(*this).output().hooks;
  if (!hooks) hooks = std::make_shared<autograd::GradientHooks>();
  return hooks->add(std::move(hook));
}

}  // namespace wick
