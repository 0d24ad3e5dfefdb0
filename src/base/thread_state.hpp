#pragma once

#include <wick/api.hpp>

#include <utility>

namespace wick {

class CancelWhen;

/// The settings that belong to a calling thread.
struct ThreadState {
  /// The outermost op that is running: the one that the user called.
  const char* op = nullptr;
  const CancelWhen* cancellation = nullptr;
  /// 0 for no limit.
  int thread_limit = 0;
  bool grad_enabled = true;
  bool skip_init = false;
};

inline ThreadState& thread_state() {
  static constinit thread_local ThreadState state;
  return state;
}

/// Gives a variable another value until the end of the scope.
template <class T>
class Override : detail::Pinned {
 public:
  [[nodiscard]] Override(T& variable, std::type_identity_t<T> value)
      : variable_(variable), previous_(std::exchange(variable, value)) {}
  ~Override() { variable_ = previous_; }

 private:
  T& variable_;
  T previous_;
};

/// Opens an op. Errors and graph nodes take the name of the outermost one, so a composed op never
/// reports under the name of its parts. `name` must be a literal.
class Op : Override<const char*> {
 public:
  [[nodiscard]] explicit Op(const char* name) : Op(thread_state(), name) {}

 private:
  Op(ThreadState& state, const char* name)
      : Override(state.op, state.op != nullptr ? state.op : name) {}
};

inline const char* running_op() {
  return thread_state().op != nullptr ? thread_state().op : "a gradient";
}

/// Throws if this thread's work has been cancelled.
void check_cancellation();

/// Checks for cancellation once, then holds it off, for work that must not stop half done.
class Uninterrupted : Override<const CancelWhen*> {
 public:
  [[nodiscard]] Uninterrupted() : Override(checked(), nullptr) {}

 private:
  static const CancelWhen*& checked() {
    check_cancellation();
    return thread_state().cancellation;
  }
};

}  // namespace wick
