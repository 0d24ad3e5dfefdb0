// Hazard pointers for tensors. A module's `to` gives a tensor new storage in place, which would
// free memory under an op on another thread. So a call lists the tensors that it uses, and whoever
// wants to replace one first looks at every thread's list.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "base/spin_lock.hpp"
#include "tensor/impl.hpp"

namespace wick {

/// The tensors of one thread's calls, which may be nested. It is never freed, but is reused.
struct UseList {
  SpinLock lock;
  std::vector<const TensorImpl*> tensors;
  /// How many of them are in use. Only this changes without the lock.
  std::atomic<std::size_t> count = 0;
  std::atomic<bool> has_thread = true;
  UseList* next = nullptr;
};

/// Null until the thread uses a tensor. It is exported, so that the models library shares it.
WICK_API inline UseList*& thread_uses() {
  static constinit thread_local UseList* list = nullptr;
  return list;
}

inline std::size_t count_uses() {
  const UseList* list = thread_uses();
  return list != nullptr ? list->count.load(std::memory_order_relaxed) : 0;
}

/// Lists a tensor, and waits while an `ExclusiveUse` has it.
void begin_use(const Tensor& tensor);

/// Ends the uses that have begun since `count_uses` gave `count`.
inline void end_uses(std::size_t count) {
  if (count < count_uses()) thread_uses()->count.store(count, std::memory_order_release);
}

/// Ends the uses that begin while it lives. It keeps the list, because each look at a thread-local
/// variable is a call in a shared library, and that shows in a small op.
class UseScope : detail::Pinned {
 public:
  [[nodiscard]] UseScope()
      : list_(thread_uses()),
        count_(list_ != nullptr ? list_->count.load(std::memory_order_relaxed) : 0) {}
  ~UseScope() {
    list_ != nullptr ? list_->count.store(count_, std::memory_order_release) : end_uses(0);
  }

 private:
  UseList* list_;
  std::size_t count_;
};

/// If no thread uses the tensors, it keeps all from doing so while it lives. It does not wait for a
/// use to end, because that call may be this thread's own, or may be waiting for it.
class ExclusiveUse : detail::Pinned {
 public:
  [[nodiscard]] explicit ExclusiveUse(std::span<const Tensor> tensors);
  ~ExclusiveUse();

  [[nodiscard]] bool is_granted() const { return is_granted_; }

 private:
  /// Sorted.
  std::vector<const TensorImpl*> tensors_;
  bool is_granted_ = false;
};

}  // namespace wick
