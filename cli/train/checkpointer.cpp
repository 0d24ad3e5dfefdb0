#include "train/checkpointer.hpp"

#include <wick/distributed.hpp>

#include "os/interrupts.hpp"
#include "train/ranks.hpp"
#include "train/run_files.hpp"

namespace wick::cli {

Checkpointer::Checkpointer(std::filesystem::path file, std::vector<CheckpointPart> parts,
                           Metadata fingerprint, double seconds)
    : file_(std::move(file)), parts_(std::move(parts)), seconds_(seconds) {
  fingerprint_.metadata = std::move(fingerprint);
  catch_interrupts();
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

int Checkpointer::signal() { return pending_interrupt(); }

}  // namespace wick::cli
