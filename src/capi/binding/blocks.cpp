// Go's blocks. A goroutine moves between threads, so its settings hold for one call at a time.
#include <wick/runtime.hpp>

#include <atomic>
#include <bit>

#include "capi/binding/table.hpp"
#include "capi/collector.hpp"
#include "capi/profiles.hpp"
#include "capi/streams.hpp"

namespace wick::capi::binding {
namespace {

static_assert(std::endian::native == std::endian::little, "a word's first byte serves as a flag");
static_assert(std::extent_v<decltype(wick_block::autocast)> == kDeviceTypes);

/// For a word of Go's, which C++ never reads in any other way.
template <class T>
const std::atomic<T>& as_atomic(const void* word) {
  return *static_cast<const std::atomic<T>*>(word);
}

void run_on_streams(Head* frame, std::span<const int64_t> streams) {
  if (streams.empty()) {
    frame->entry(frame);
    return;
  }
  const StreamGuard stream(*object_at<Stream>(streams.front()));
  run_on_streams(frame, streams.subspan(1));
}

void run_in_limits(Head* frame, std::span<const wick_limit* const> limits) {
  if (limits.empty()) {
    run_on_streams(frame, items_of(frame->block->streams));
    return;
  }
  const wick_limit* limit = limits.front();
  const CancelWhen cancellation(as_atomic<bool>(&limit->cancelled));
  const uint64_t threads = as_atomic<uint64_t>(&limit->threads);
  std::optional<ThreadLimit> cap;
  if (threads > 0) cap.emplace(static_cast<int>(std::min<uint64_t>(threads, INT32_MAX)));
  run_in_limits(frame, limits.subspan(1));
}

[[gnu::noinline]] void run_in_settings(Head* frame) noexcept {
  const wick_block& block = *frame->block;
  ThreadState& state = thread_state();
  decltype(state.autocast) dtypes;
  for (int type = 0; type < kDeviceTypes; ++type) {
    if (block.autocast[type] != 0) dtypes[type] = static_cast<DType>(block.autocast[type]);
  }
  const Override autocast(state.autocast, dtypes);
  const Override grad(state.grad_enabled, block.grad_enabled != 0);
  const Override skip_init(state.skip_init, block.skip_init != 0);
  try {
    std::optional<Profiler> profiler;
    if (block.profile != 0) profiler.emplace(*object_at<Profile>(block.profile));
    run_in_limits(frame, checked_list(block.limits, block.limit_count));
  } catch (...) {
    frame->error = current_error();
  }
}

}  // namespace

void run_in_block(Head* frame) noexcept {
  const wick_block& block = *frame->block;
  Collector*& collector = collecting;
  const Override scope(collector,
                       block.scope != nullptr ? static_cast<Collector*>(block.scope) : collector);
  block.changes_thread != 0 ? run_in_settings(frame) : frame->entry(frame);
}

}  // namespace wick::capi::binding

wick_error* wick_go_check_block() { return nullptr; }

wick_error* wick_go_begin_scope(void** scope) {
  return wick::capi::guard("scope_begin", scope, [] { return new wick::capi::Collector; });
}

void wick_go_end_scope(void* scope) { delete static_cast<wick::capi::Collector*>(scope); }
