#include "os/interrupts.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace wick::cli {
namespace {

std::atomic<int> pending_signal = 0;
std::atomic<bool> ctrl_c_pressed = false;

}  // namespace

void catch_interrupts() {
  // Windows restores the default action before it calls a handler.
  for (const int number : {SIGINT, SIGBREAK})
    std::signal(number, [](int signal) { pending_signal = signal; });
}

int pending_interrupt() { return pending_signal; }

CtrlCGuard::CtrlCGuard() : pressed(ctrl_c_pressed) {
  ctrl_c_pressed = false;
  const auto before = std::signal(SIGINT, [](int /*signal*/) { ctrl_c_pressed = true; });
  if (before != SIG_ERR) previous_ = before;
}

CtrlCGuard::~CtrlCGuard() { std::signal(SIGINT, previous_); }

}  // namespace wick::cli
