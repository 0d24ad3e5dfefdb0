#include "nn/running.hpp"

#include <algorithm>
#include <climits>
#include <thread>

#include "base/fail.hpp"

namespace wick::nn {
namespace {

/// The call count during exclusive access. It is so negative that the increments of waiting threads
/// cannot bring it back to zero.
constexpr int kExclusive = INT_MIN / 2;

[[noreturn]] void fail_running() {
  fail(ErrorKind::Value,
       "the module is running, so its tensors cannot be replaced: wait for its calls to end, or "
       "load into a second module and switch to that");
}

}  // namespace

Running::Running(const Module& module) : count_(module.calls_.count), earlier_uses_(count_uses()) {
  module.check_not_plain_copy();
  ++count_;
  while (count_ < 0) std::this_thread::yield();
  if (!weights_may_be_tied) return;
  try {
    Members own;
    own.marks_uses_ = true;
    const_cast<Module&>(module).list_members(own);
  } catch (...) {
    end_uses(earlier_uses_);
    --count_;
    throw;
  }
}

Running::~Running() {
  end_uses(earlier_uses_);
  --count_;
}

Module::Exclusive::Exclusive(const Module& root, std::span<const Tensor> replaced)
    : tensors_(replaced) {
  if (!tensors_.is_granted()) fail_running();
  for (const Members::Member& member : root.tree()) {
    if (member.module != nullptr) modules_.push_back(member.module);
  }
  // A shared module is listed once for each of its names, so duplicates are removed.
  std::ranges::sort(modules_);
  modules_.erase(std::ranges::unique(modules_).begin(), modules_.end());
  for (std::size_t i = 0; i < modules_.size(); ++i) {
    if (int idle = 0; modules_[i]->calls_.count.compare_exchange_strong(idle, kExclusive)) continue;
    release(i);
    fail_running();
  }
}

void Module::Exclusive::release(std::size_t count) const {
  for (std::size_t i = 0; i < count; ++i) modules_[i]->calls_.count -= kExclusive;
}

}  // namespace wick::nn
