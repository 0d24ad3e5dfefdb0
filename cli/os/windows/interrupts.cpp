#include "os/interrupts.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace wick::cli {
namespace {

std::atomic<int> pending_signal = 0;

}  // namespace

void catch_interrupts() {
  // Windows restores the default action before it calls a handler.
  for (const int number : {SIGINT, SIGBREAK})
    std::signal(number, [](int signal) { pending_signal = signal; });
}

int pending_interrupt() { return pending_signal; }

}  // namespace wick::cli
