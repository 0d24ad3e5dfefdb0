#include "nn/running.hpp"

#include <algorithm>
#include <climits>
#include <thread>

#include "base/fail.hpp"

namespace wick::nn {
namespace {

/// Added to the count of calls. No number of waiting threads brings that back up to zero.
constexpr int kExclusive = INT_MIN / 2;

}  // namespace

Running::Running(const Module& module) : count_(module.calls_.count) {
  ++count_;
  while (count_ < 0) std::this_thread::yield();
}

Running::~Running() { --count_; }

Module::Exclusive::Exclusive(const Module& root) {
  for (const Members::Member& member : root.tree()) {
    if (member.module != nullptr) modules_.push_back(member.module);
  }
  // A shared module comes under each of its names.
  std::ranges::sort(modules_);
  modules_.erase(std::ranges::unique(modules_).begin(), modules_.end());
  for (std::size_t i = 0; i < modules_.size(); ++i) {
    if (int idle = 0; modules_[i]->calls_.count.compare_exchange_strong(idle, kExclusive)) continue;
    release(i);
    fail(ErrorKind::Value,
         "the module is running, so its tensors cannot be replaced: wait for its calls to end, or "
         "load into a second module and switch to that");
  }
}

void Module::Exclusive::release(std::size_t count) const {
  for (std::size_t i = 0; i < count; ++i) modules_[i]->calls_.count -= kExclusive;
}

}  // namespace wick::nn
