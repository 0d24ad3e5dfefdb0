// A thing is owned once all of its references have been found. Only then is it read, because no
// other thread can reach it any more. A reference that is missed merely keeps a thing alive, but
// none may be counted twice.
#include "capi/binding/ownership.hpp"

#include <array>
#include <functional>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "autograd/history.hpp"
#include "autograd/inspection.hpp"
#include "capi/binding/anchors.hpp"
#include "capi/binding/upcalls.hpp"
#include "capi/callback.hpp"
#include "capi/optimizers.hpp"
#include "capi/shared_layers.hpp"
#include "nn/members_access.hpp"

namespace wick::capi::binding {
namespace {

class Tracer {
 public:
  Ownership trace(const std::deque<FrozenHandle>& frozen) {
    graph_.vertices.resize(frozen.size());
    for (std::size_t i = 0; i < frozen.size(); ++i) follow_handle(i, frozen[i]);
    // A list of work takes the place of recursion, because a graph can be very deep.
    while (!work_.empty()) {
      const auto [vertex, read] = std::move(work_.back());
      work_.pop_back();
      read(vertex);
    }
    return std::move(graph_);
  }

 private:
  using From = std::size_t;
  using Reader = std::function<void(From)>;

  struct Tally {
    std::size_t vertex = 0;
    long found = 0;
    /// One owner may have several faces, as a text generator is also its model.
    std::vector<Reader> readers;
  };

  void count(From from, Tally& tally, long references, Reader read) {
    if (tally.found++ == 0) {
      tally.vertex = graph_.vertices.size();
      graph_.vertices.emplace_back();
    }
    graph_.vertices[tally.vertex].referrers.push_back(from);
    if (read) tally.readers.push_back(std::move(read));
    if (tally.found != references) return;
    for (Reader& reader : tally.readers) work_.emplace_back(tally.vertex, std::move(reader));
    tally.readers.clear();
  }

  /// Counts a reference to a thing that `read` follows further, if it turns out to be owned.
  void follow(From from, const void* thing, long references, Reader read) {
    Tally& tally = by_address_[thing];
    count(from, tally, references, tally.found == 0 ? std::move(read) : nullptr);
  }

  void follow_object(From from, const std::weak_ptr<void>& owner, Reader read) {
    count(from, by_owner_[owner], owner.use_count(), std::move(read));
  }

  void follow_handle(From from, const FrozenHandle& handle) {
    const std::string_view kind = handle.kind->name;
    const auto places_of = handle.kind->places_of;
    void* object = handle.object.get();
    if (handle.tensor.defined()) {
      follow_tensor(from, impl(handle.tensor));
      return;
    }
    follow_object(from, handle.object, [=, this](From owner) {
      if (kind == "module") read_module(owner, *static_cast<nn::Module*>(object));
      if (kind == "optimizer") read_optimizer(owner, *static_cast<optim::Optimizer*>(object));
      if (kind == "schedule") read_schedule(owner, *static_cast<Schedule*>(object));
      if (places_of == nullptr) return;
      for (const Tensor* place : places_of(object)) follow_place(owner, *place);
    });
  }

  void read_module(From from, nn::Module& module) {
    if (!read_.insert(&module).second) return;
    const auto [tensors, children] = detail::MembersAccess::places_of(module);
    for (const Tensor* place : tensors) follow_place(from, *place);
    for (nn::Module* child : children) {
      const std::weak_ptr<void> owner = owner_of_layer(*child);
      if (owner.expired()) {
        read_module(from, *child);
      } else {
        follow_object(from, owner, [=, this](From layer) { read_module(layer, *child); });
      }
    }
  }

  void read_optimizer(From from, const optim::Optimizer& optimizer) {
    for (const Tensor& parameter : optimizer.parameters()) follow_place(from, parameter);
    for (const optim::ParamGroup& group : optimizer.param_groups()) {
      for (const Tensor& parameter : group.params) follow_place(from, parameter);
    }
  }

  void read_schedule(From from, const Schedule& schedule) {
    follow_object(from, schedule.optimizer,
                  [&](From optimizer) { read_optimizer(optimizer, *schedule.optimizer); });
  }

  /// An object may list the same place twice, but the place is one reference.
  void follow_place(From from, const Tensor& place) {
    if (places_.insert(&place).second) follow_tensor(from, impl(place));
  }

  void follow_tensor(From from, TensorImpl& tensor) {
    follow(from, &tensor, references_to(tensor), [&](From owner) { read_tensor(owner, tensor); });
  }

  void read_tensor(From from, TensorImpl& tensor) {
    if (tensor.base) follow_tensor(from, *tensor.base);
    follow_node(from, autograd::held_node(tensor));
    // With create_graph, a gradient holds the graph that leads back to its own tensor.
    const autograd::Sink* sink = autograd::existing_sink(handle_of(tensor));
    Tensor fetched = sink != nullptr ? sink->held() : Tensor();
    if (!fetched.defined()) return;
    // Another thread's backward may replace it, so it is held, and looked for again after counting.
    TensorImpl& gradient = impl(fetched);
    const Tensor& held =
        gradients_.try_emplace(&gradient, std::exchange(fetched, {})).first->second;
    const long references = references_to(gradient);
    if (!sink->held().is_same(held)) return;
    follow(from, &gradient, references, [&](From owner) { read_tensor(owner, gradient); });
  }

  [[nodiscard]] long references_to(const TensorImpl& tensor) const {
    return tensor.use_count() - static_cast<long>(gradients_.count(&tensor));
  }

  void follow_node(From from, const autograd::Node* node) {
    if (node == nullptr) return;
    follow(from, node, node->use_count(), [=, this](From owner) {
      for (const autograd::Edge& input : node->inputs) follow_node(owner, input.node.get());
      for (const autograd::Saved& saved : node->saved) follow_node(owner, saved.edge.node.get());
      for (const autograd::Output& output : node->outputs) {
        if (const auto& hooks = output.hooks)
          follow(owner, hooks.get(), hooks.use_count(),
                 [&](From list) { read_hooks(list, *hooks); });
      }
    });
  }

  void read_hooks(From from, const autograd::GradientHooks& hooks) {
    for (const auto& hook : hooks.snapshot()) {
      if (const auto* own = hook->target<GradientHook>()) {
        const auto id = static_cast<std::int64_t>(go_id_of(own->callback.given()));
        graph_.vertices[from].callbacks.push_back(id);
      } else if (const auto* anchor = hook->target<Anchor>()) {
        const auto* ids = anchor->callbacks.get();
        follow(from, ids, anchor->callbacks.use_count(),
               [=, this](From list) { graph_.vertices[list].callbacks = *ids; });
      }
    }
  }

  Ownership graph_;
  std::unordered_map<const void*, Tally> by_address_;
  std::map<std::weak_ptr<void>, Tally, std::owner_less<>> by_owner_;
  std::unordered_set<const nn::Module*> read_;
  std::unordered_set<const Tensor*> places_;
  std::unordered_map<const TensorImpl*, Tensor> gradients_;
  std::vector<std::pair<std::size_t, Reader>> work_;
};

}  // namespace

void freeze_owners(std::deque<FrozenHandle>& frozen) {
  const auto is_wanted = [](const HandleKind& kind) {
    static constexpr auto kNames = std::to_array<std::string_view>(
        {"tensor", "module", "optimizer", "schedule", "text generator"});
    return kind.places_of != nullptr || std::ranges::count(kNames, kind.name) > 0;
  };
  freeze_handles(is_wanted, frozen);
}

Ownership trace_ownership(const std::deque<FrozenHandle>& frozen) { return Tracer().trace(frozen); }

}  // namespace wick::capi::binding
