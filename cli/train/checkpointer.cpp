#include "train/checkpointer.hpp"

#include <wick/distributed.hpp>

#include <atomic>
#include <csignal>

#include "train/ranks.hpp"
#include "train/run_files.hpp"

namespace wick::cli {
namespace {

std::atomic<int> pending_signal = 0;

void install_signal_handlers() {
  for (const int number : {SIGINT, SIGTERM}) {
    struct sigaction action{};
    action.sa_handler = [](int signal) { pending_signal = signal; };
    // SA_RESETHAND lets a second signal end the process at once.
    action.sa_flags = SA_RESTART | SA_RESETHAND;
    sigaction(number, &action, nullptr);
  }
}

}  // namespace

Checkpointer::Checkpointer(std::filesystem::path file, std::vector<CheckpointPart> parts,
                           Metadata fingerprint, double seconds)
    : file_(std::move(file)), parts_(std::move(parts)), seconds_(seconds) {
  fingerprint_.metadata = std::move(fingerprint);
  install_signal_handlers();
}

void Checkpointer::restore() { distributed::broadcast_checkpoint(file_, parts_); }

void Checkpointer::save() {
  std::vector<CheckpointPart> parts = parts_;
  parts.emplace_back(kFingerprintPart, fingerprint_);
  if (is_main_rank()) save_checkpoint(file_, parts);
  since_saved_ = {};
}

bool Checkpointer::is_due(double share) const {
  return is_main_rank() && since_saved_.seconds() >= share * seconds_;
}

int Checkpointer::signal() { return pending_signal; }

}  // namespace wick::cli
