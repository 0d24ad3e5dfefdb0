#pragma once

#include <atomic>
#include <thread>

namespace wick {

/// A lock that is held for a few instructions in each op, where a mutex would take twice as long.
class SpinLock {
 public:
  void lock() {
    while (held_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
};

}  // namespace wick
