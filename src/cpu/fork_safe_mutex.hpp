// A mutex that is held across fork(), so that a child process never inherits it locked.
#pragma once

#include <mutex>

#include "base/os/process.hpp"

namespace wick::cpu {

/// There is one mutex for each `Owner`. Never hold two at once: a fork locks them all, and could
/// deadlock.
template <class Owner>
std::mutex& fork_safe_mutex() {
  static constinit std::mutex mutex;
  [[maybe_unused]] static const bool registered = [] {
    os::on_fork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
    return true;
  }();
  return mutex;
}

}  // namespace wick::cpu
