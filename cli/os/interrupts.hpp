// Requests to stop, such as Ctrl-C.
#pragma once

#include <atomic>
#include <csignal>

namespace wick::cli {

/// From now on the first request is only noted. A second one ends the process at once.
void catch_interrupts();

/// The signal that has been noted, or 0.
int pending_interrupt();

/// While it exists, the first Ctrl-C only sets a flag, for `CancelWhen`. A second one ends the
/// process at once, and other signals keep their meaning.
class CtrlCGuard {
 public:
  CtrlCGuard();
  CtrlCGuard(const CtrlCGuard&) = delete;
  CtrlCGuard& operator=(const CtrlCGuard&) = delete;
  ~CtrlCGuard();

  const std::atomic<bool>& pressed;

 private:
  void (*previous_)(int) = SIG_DFL;
};

}  // namespace wick::cli
