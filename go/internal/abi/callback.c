#include <stdatomic.h>
#include <stdlib.h>

#include "_cgo_export.h"

/* A callback can be released inside any op, and ops promise cgo never to call Go. So releases wait
 * here until Go collects them. */
_Atomic(struct wick_go_callback*) wick_go_released;

uintptr_t wick_go_function(uintptr_t user) { return ((struct wick_go_callback*)user)->function; }

static wick_error* call(uintptr_t user, wick_frame* frame) {
  return wickGoCall(wick_go_function(user), frame);
}

static void release(uintptr_t user) {
  struct wick_go_callback* callback = (struct wick_go_callback*)user;
  callback->next = atomic_load(&wick_go_released);
  while (!atomic_compare_exchange_weak(&wick_go_released, &callback->next, callback)) {
  }
}

wick_callback wick_go_wrap(struct wick_go_callback* callback) {
  wick_callback wrapped = {sizeof wrapped, call, release, (uintptr_t)callback};
  return wrapped;
}

struct wick_go_callback* wick_go_take_released(void) {
  return atomic_exchange(&wick_go_released, NULL);
}
