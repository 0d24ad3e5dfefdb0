// The engine's side of graph capture, as in CUDA graphs: it keeps the captured tensors alive, and
// updates the numbers that change between replays.
#pragma once

#include <any>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "base/thread_state.hpp"
#include "tensor/impl.hpp"

namespace wick {

namespace detail {

class Capture : Pinned {
 public:
  /// Two numbers that a kernel reads from the device, and that each replay sets anew.
  using Live = std::array<std::uint64_t, 2>;

  /// Captures what `step` does on this thread.
  Capture(Device device, const std::function<void()>& step);
  ~Capture();

  void replay();

  [[nodiscard]] Device device() const { return device_; }

  /// Keeps an operand of captured work on `device` alive. If it is `written`, each replay bumps its
  /// version counter.
  void keep(const Tensor& tensor, Device device, bool written);

  /// An int64 [2] tensor that holds what `read` gives just before each replay.
  Tensor live(std::function<Live()> read);

  /// State that a source of live numbers, such as a generator, keeps for this capture.
  std::any& notes_of(const void* source) { return notes_[source]; }

 private:
  friend class OutsideCapture;

  struct Kept {
    Ref<Storage> storage;
    bool written = false;
  };

  Device device_;
  std::uint32_t id_;
  std::map<const Storage*, Kept> kept_;
  std::map<const void*, std::any> notes_;
  Tensor live_;
  std::vector<std::function<Live()>> readers_;
  /// This member comes last, so that the device has finished before any of the above is freed.
  std::unique_ptr<kernel::Recording> recording_;
};

/// While it lives, this thread's work runs at once, even in a capture. It is for state that is made
/// on first use, which a replay must not make again.
class OutsideCapture : Pinned {
 public:
  [[nodiscard]] OutsideCapture();
  ~OutsideCapture();

 private:
  Capture* paused_;
  std::uint32_t id_;
};

}  // namespace detail

using detail::Capture;
using detail::OutsideCapture;

/// Throws if this thread is capturing. `action` completes "a graph cannot capture ...".
void refuse_in_capture(const char* action);

}  // namespace wick
