// Shows Go's garbage collector the references that run through native objects.
#include "capi/binding/functions.hpp"
#include "capi/binding/ownership.hpp"

namespace wick::capi::binding {
namespace {

using Trial = std::deque<FrozenHandle>;

/// Whether each vertex leads to a callback.
std::vector<bool> leading_to_callbacks(const Ownership& graph) {
  std::vector<bool> leads(graph.vertices.size());
  std::vector<std::size_t> stack;
  for (std::size_t i = 0; i < leads.size(); ++i) {
    if (!graph.vertices[i].callbacks.empty()) stack.push_back(i);
  }
  while (!stack.empty()) {
    const std::size_t vertex = stack.back();
    stack.pop_back();
    if (leads[vertex]) continue;
    leads[vertex] = true;
    const auto& referrers = graph.vertices[vertex].referrers;
    stack.insert(stack.end(), referrers.begin(), referrers.end());
  }
  return leads;
}

struct Pairs {
  void add(auto first, auto second) {
    items.insert(items.end(), {static_cast<int64_t>(first), static_cast<int64_t>(second)});
  }

  [[nodiscard]] wick_ints as_buffer() const {
    auto* buffer = static_cast<int64_t*>(new_buffer(items.size() * sizeof(int64_t)));
    std::ranges::copy(items, buffer);
    return {buffer, std::ssize(items)};
  }

  std::vector<int64_t> items;
};

}  // namespace
}  // namespace wick::capi::binding

using namespace wick::capi::binding;

wick_error* wick_go_begin_trial(void** trial, wick_ints* edges, wick_ints* handles,
                                wick_ints* callbacks) {
  return wick::capi::guard("trial", trial, [&] {
    auto frozen = std::make_unique<Trial>();
    freeze_owners(*frozen);
    const Ownership graph = trace_ownership(*frozen);
    const std::vector<bool> leads = leading_to_callbacks(graph);
    Pairs edge_pairs;
    Pairs handle_pairs;
    Pairs callback_pairs;
    for (std::size_t i = 0; i < frozen->size(); ++i)
      leads[i] ? handle_pairs.add(i, (*frozen)[i].handle) : (*frozen)[i].thaw();
    for (std::size_t i = 0; i < leads.size(); ++i) {
      if (!leads[i]) continue;
      for (const std::size_t referrer : graph.vertices[i].referrers) edge_pairs.add(referrer, i);
      for (const int64_t id : graph.vertices[i].callbacks) callback_pairs.add(i, id);
    }
    *edges = edge_pairs.as_buffer();
    *handles = handle_pairs.as_buffer();
    *callbacks = callback_pairs.as_buffer();
    return frozen.release();
  });
}

void wick_go_end_trial(void* trial) { delete static_cast<Trial*>(trial); }
