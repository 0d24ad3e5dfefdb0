#pragma once

#include <mutex>

#include "base/os/process.hpp"

namespace wick::cpu {

/// The mutex of `Owner`. A fork waits for it, so that no child inherits it locked. Never hold two.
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
