// Callbacks into Go.
#include "capi/binding/upcalls.hpp"

#include <atomic>
#include <memory>

#include "capi/binding/functions.hpp"
#include "capi/boundary.hpp"

namespace wick::capi::binding {
namespace {

struct GoCallback {
  wick_callback callback;
  void (*function)(wick_upcall*);
  uint64_t id;
  GoCallback* next = nullptr;
};

/// Any op can release a callback, and ops must not call Go, because their frames are on its stack.
/// So released callbacks wait here until Go asks.
constinit std::atomic<GoCallback*> released = nullptr;

GoCallback* callback_at(uintptr_t user) {
  return reinterpret_cast<GoCallback*>(user);  // NOLINT(performance-no-int-to-ptr)
}

wick_error* call_go(uintptr_t user, wick_frame* frame) {
  const GoCallback& callback = *callback_at(user);
  const ThreadState& state = thread_state();
  wick_upcall upcall{.callback = callback.id, .frame = frame, .block = {}, .error = nullptr};
  upcall.block.grad_enabled = state.grad_enabled ? 1 : 0;
  upcall.block.skip_init = state.skip_init ? 1 : 0;
  for (int type = 0; type < kDeviceTypes; ++type) {
    if (const auto dtype = state.autocast[type])
      upcall.block.autocast[type] = static_cast<wick_dtype>(*dtype);
  }
  callback.function(&upcall);
  return upcall.error;
}

void note_release(uintptr_t user) {
  GoCallback* callback = callback_at(user);
  callback->next = released;
  while (!released.compare_exchange_weak(callback->next, callback)) {
  }
}

}  // namespace

std::uint64_t go_id_of(const wick_callback& callback) {
  return callback.call == call_go ? callback_at(callback.user)->id : 0;
}

}  // namespace wick::capi::binding

using namespace wick::capi::binding;

wick_error* wick_go_new_callback(void* function, uint64_t id, const wick_callback** callback) {
  return wick::capi::guard("callback", callback, [&] {
    auto* made = new GoCallback{{}, reinterpret_cast<void (*)(wick_upcall*)>(function), id};
    made->callback = {sizeof(wick_callback), call_go, note_release,
                      reinterpret_cast<uintptr_t>(made)};
    return &made->callback;
  });
}

// Go calls it from one goroutine at a time, so the list's head cannot leave and come back.
uint64_t wick_go_next_released() {
  GoCallback* first = released;
  while (first != nullptr && !released.compare_exchange_weak(first, first->next)) {
  }
  const std::unique_ptr<GoCallback> taken(first);
  return taken ? taken->id : 0;
}
