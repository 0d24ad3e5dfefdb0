#pragma once

#include <wick/api.hpp>
#include <wick/dtype.hpp>

#include <optional>
#include <utility>

#include "base/device_types.hpp"
#include "base/recorder.hpp"

namespace wick {

class CancelWhen;

namespace detail {
class Capture;
}

/// The settings that belong to a calling thread.
struct ThreadState {
  /// The outermost op that is running: the one that the user called.
  const char* op = nullptr;
  const CancelWhen* cancellation = nullptr;
  Recorder* recorder = nullptr;
  /// The most threads that an op may use, or 0 for no limit.
  int thread_limit = 0;
  bool grad_enabled = true;
  bool skip_init = false;
  bool eval_mode = false;
  /// Set while activation checkpointing recomputes a function, whose side effects must not repeat.
  bool recomputing = false;
  /// The autocast dtype for each device type, or nothing where autocast is disabled.
  std::array<std::optional<DType>, kDeviceTypes> autocast = {};
  /// `default_device` is what `DefaultDevice` has set. `placement` is where the running op puts new
  /// tensors: see `Creation`.
  Device default_device;
  Device placement;
  detail::Capture* capture = nullptr;
  /// Identifies the current graph capture uniquely in the process. 0 means none.
  std::uint32_t capture_id = 0;

  [[nodiscard]] bool autocasts() const { return autocast[0] || autocast[1] || autocast[2]; }
};

/// It is exported so that the models library shares this state instead of having its own copy.
WICK_API inline ThreadState& thread_state() {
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

/// Records its own lifetime as an interval in the profiler, if one is active.
class Span : detail::Pinned {
 public:
  [[nodiscard]] Span(std::string_view name, bool backward) : recorder_(thread_state().recorder) {
    if (recorder_ != nullptr && !recorder_->begin(name, backward)) recorder_ = nullptr;
  }
  ~Span() {
    if (recorder_ != nullptr) recorder_->end();
  }

 private:
  Recorder* recorder_;
};

/// Marks the duration of an op. Errors and graph nodes take the outermost op's name, so a composite
/// op never reports under the names of its parts. `name` must be a string literal.
class Op : Override<const char*> {
 public:
  [[nodiscard]] explicit Op(const char* name) : Op(thread_state(), name) {}

 private:
  Op(ThreadState& state, const char* name)
      : Override(state.op, state.op != nullptr ? state.op : name), span_(name, false) {}

  Span span_;
};

/// Marks a factory op, such as `zeros`. The default device applies only if the user called the op
/// directly, so the library's internal tensors never depend on it.
class Creation : Op {
 public:
  [[nodiscard]] explicit Creation(const char* name)
      : Op(name), placement_(thread_state().placement, chosen(name)) {}

 private:
  static Device chosen(std::string_view name) {
    const ThreadState& state = thread_state();
    const bool applies = !state.default_device.is_cpu() && name == state.op;
    return applies ? state.default_device : state.placement;
  }

  wick::Override<Device> placement_;
};

/// Returns the device for a new tensor: `given`, or else the running op's placement.
inline Device placed(const std::optional<Device>& given) {
  return given.value_or(thread_state().placement);
}

inline const char* running_op() {
  return thread_state().op != nullptr ? thread_state().op : "a gradient";
}

/// Throws if this thread's work has been cancelled.
void check_cancellation();

/// Checks for cancellation once, then suspends it, for work that must not stop halfway.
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
