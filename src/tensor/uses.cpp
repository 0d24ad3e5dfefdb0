#include "tensor/uses.hpp"

#include <algorithm>
#include <mutex>
#include <unordered_set>

#include "base/os/process.hpp"

namespace wick {
namespace {

constinit std::atomic<UseList*> all_lists = nullptr;

/// The tensors that are in exclusive use.
struct Excluded {
  SpinLock lock;
  std::unordered_set<const TensorImpl*> tensors;
};

/// It spares the usual call the lock.
constinit std::atomic<int> exclusions = 0;

// Never destroyed, because other threads may run ops while the process exits.
Excluded& excluded() {
  static auto* const kExcluded = new Excluded;
  return *kExcluded;
}

// The other threads do not exist in a child, so their calls never end there.
[[maybe_unused]] const bool kForgetsOtherThreads = [] {
  os::on_fork([] { excluded().lock.lock(); }, [] { excluded().lock.unlock(); },
              [] {
                excluded().tensors.clear();
                excluded().lock.unlock();
                for (UseList* list = all_lists; list != nullptr; list = list->next) {
                  if (list == thread_uses()) continue;
                  list->count = 0;
                  list->lock.unlock();
                }
              });
  return true;
}();

UseList& find_free_list() {
  for (UseList* list = all_lists; list != nullptr; list = list->next) {
    if (!list->has_thread.exchange(true)) return *list;
  }
  auto* fresh = new UseList{.lock = {}, .tensors = {}, .next = all_lists};
  while (!all_lists.compare_exchange_weak(fresh->next, fresh)) {
  }
  return *fresh;
}

[[gnu::cold]] UseList& claim_list() {
  static const os::ThreadExitHook kGiveBack([](void* list) {
    thread_uses() = nullptr;
    static_cast<UseList*>(list)->has_thread = false;
  });
  UseList& list = find_free_list();
  // If that fails, the list is merely never reused.
  kGiveBack.call_at_exit(&list);
  return *(thread_uses() = &list);
}

bool is_excluded(const TensorImpl* tensor) {
  const std::scoped_lock lock(excluded().lock);
  return excluded().tensors.contains(tensor);
}

bool is_any_in_use(const std::vector<const TensorImpl*>& sorted) {
  for (UseList* list = all_lists; list != nullptr; list = list->next) {
    const std::scoped_lock lock(list->lock);
    for (const TensorImpl* used : std::span(list->tensors).first(list->count)) {
      if (std::ranges::binary_search(sorted, used)) return true;
    }
  }
  return false;
}

}  // namespace

void begin_use(const Tensor& tensor) {
  const TensorImpl* used = detail::TensorAccess::get(tensor);
  UseList* const claimed = thread_uses();
  UseList& list = claimed != nullptr ? *claimed : claim_list();
  {
    const std::scoped_lock lock(list.lock);
    const std::size_t count = list.count.load(std::memory_order_relaxed);
    if (count == list.tensors.size()) list.tensors.resize(2 * count + 8);
    list.tensors[count] = used;
    list.count.store(count + 1, std::memory_order_relaxed);
  }
  // An exclusion counts itself before it takes the list's lock. So either it has seen this use, or
  // this sees it.
  while (exclusions > 0 && is_excluded(used)) std::this_thread::yield();
}

ExclusiveUse::ExclusiveUse(std::span<const Tensor> tensors) {
  std::unordered_set<const TensorImpl*> wanted;
  for (const Tensor& tensor : tensors) wanted.insert(&impl(tensor));
  tensors_.assign(wanted.begin(), wanted.end());
  std::ranges::sort(tensors_);

  const std::scoped_lock lock(excluded().lock);
  auto& taken = excluded().tensors;
  // With room made first, nothing below can throw.
  taken.reserve(taken.size() + wanted.size());
  ++exclusions;
  is_granted_ = std::ranges::none_of(tensors_, [&](auto* x) { return taken.contains(x); }) &&
                !is_any_in_use(tensors_);
  if (is_granted_) taken.merge(wanted);
}

ExclusiveUse::~ExclusiveUse() {
  const std::scoped_lock lock(excluded().lock);
  if (is_granted_) {
    for (const TensorImpl* tensor : tensors_) excluded().tensors.erase(tensor);
  }
  --exclusions;
}

}  // namespace wick
