#pragma once

#include <mutex>
#include <utility>

namespace wick::capi {

/// Guards a mutable object with a mutex, so that concurrent calls from goroutines cannot crash.
template <class T>
class InTurns {
 public:
  explicit InTurns(T object = {}) : object_(std::move(object)) {}

  auto with(const auto& use) {
    const std::scoped_lock lock(mutex_);
    return use(object_);
  }

 private:
  std::mutex mutex_;
  T object_;
};

}  // namespace wick::capi
