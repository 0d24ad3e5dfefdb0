#include "os/interrupts.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace wick::cli {
namespace {

std::atomic<int> pending_signal = 0;

}  // namespace

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM}) {
    struct sigaction action{};
    action.sa_handler = [](int signal) { pending_signal = signal; };
    // SA_RESETHAND lets a second signal end the process at once.
    action.sa_flags = SA_RESTART | SA_RESETHAND;
    sigaction(number, &action, nullptr);
  }
}

int pending_interrupt() { return pending_signal; }

}  // namespace wick::cli
