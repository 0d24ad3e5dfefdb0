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
  /// 0 for no limit.
  int thread_limit = 0;
  bool grad_enabled = true;
  bool skip_init = false;
  bool eval_mode = false;
  /// Set while backward repeats a checkpoint's function, whose side effects have happened already.
  bool recomputing = false;
  /// The half float for each type of device on which autocast is on.
  std::array<std::optional<DType>, kDeviceTypes> autocast = {};
  /// What `DefaultDevice` says, and what the running op takes that to be.
  Device default_device;
  Device placement;
  detail::Capture* capture = nullptr;
  /// Names that capture among all of the process's. 0 is none.
  std::uint32_t capture_id = 0;

  [[nodiscard]] bool autocasts() const { return autocast[0] || autocast[1] || autocast[2]; }
};

/// Exported, or the models library would have a state of its own.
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

/// A stretch of work, for the profiler.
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

/// Opens an op. Errors and graph nodes take the name of the outermost one, so a composed op never
/// reports under the name of its parts. `name` must be a literal.
class Op : Override<const char*> {
 public:
  [[nodiscard]] explicit Op(const char* name) : Op(thread_state(), name) {}

 private:
  Op(ThreadState& state, const char* name)
      : Override(state.op, state.op != nullptr ? state.op : name), span_(name, false) {}

  Span span_;
};

/// Opens an op that makes tensors from nothing. Only if the user called it do they go to the
/// default device, so what the library makes for itself never depends on that.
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

/// Where a new tensor goes.
inline Device placed(const std::optional<Device>& given) {
  return given.value_or(thread_state().placement);
}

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
