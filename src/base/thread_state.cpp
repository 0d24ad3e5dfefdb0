#include "base/thread_state.hpp"

#include <wick/runtime.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "base/for_models.hpp"

namespace wick {

ThreadLimit::ThreadLimit(int count) : previous_(thread_state().thread_limit) {
  if (count < 1) fail(ErrorKind::Value, "ThreadLimit: the count must be at least 1, not {}", count);
  thread_state().thread_limit = previous_ == 0 ? count : std::min(previous_, count);
}

ThreadLimit::~ThreadLimit() { thread_state().thread_limit = previous_; }

DefaultDevice::DefaultDevice(Device device)
    : previous_(std::exchange(thread_state().default_device, device)) {}

DefaultDevice::~DefaultDevice() { thread_state().default_device = previous_; }

CancelWhen::CancelWhen(const std::atomic<bool>& flag)
    : flag_(&flag), enclosing_(std::exchange(thread_state().cancellation, this)) {}

CancelWhen::~CancelWhen() { thread_state().cancellation = enclosing_; }

bool CancelWhen::cancelled() const {
  for (const CancelWhen* guard = this; guard != nullptr; guard = guard->enclosing_) {
    if (guard->flag_->load(std::memory_order_relaxed)) return true;
  }
  return false;
}

WICK_FOR_MODELS void check_cancellation() {
  const CancelWhen* guard = thread_state().cancellation;
  if (guard != nullptr && guard->cancelled()) fail(ErrorKind::Cancelled, "the work was cancelled");
}

}  // namespace wick
