#include "train/checkpointer.hpp"

#include <wick/distributed.hpp>
#include <wick/from_values.hpp>
#include <wick/io.hpp>

#include <atomic>
#include <csignal>

#include "train/ranks.hpp"
#include "train/run_files.hpp"
#include "training/checkpoint_loading.hpp"

namespace wick::cli {
namespace {

std::atomic<int> noted_signal = 0;

void note_signals() {
  for (const int number : {SIGINT, SIGTERM}) {
    struct sigaction action{};
    action.sa_handler = [](int signal) { noted_signal = signal; };
    // A second one ends the process at once.
    action.sa_flags = SA_RESTART | SA_RESETHAND;
    sigaction(number, &action, nullptr);
  }
}

/// So the ranks need no folder in common.
files::Catalog leaders_file(const std::filesystem::path& file) {
  files::Catalog stored;
  if (is_leader()) stored = read_checkpoint(std::make_shared<files::Source>(file.string(), false));
  if (distributed::get_world_size() == 1) return stored;
  std::string content = is_leader() ? read_file(file) : "";
  const Tensor size = tensor(std::ssize(content));
  distributed::broadcast(size);
  content.resize(size.item<std::int64_t>());
  distributed::broadcast(from_blob(content.data(), {std::ssize(content)}, DType::UInt8));
  if (is_leader()) return stored;
  return read_checkpoint(std::make_shared<files::Source>(file.string(), std::move(content)));
}

}  // namespace

Checkpointer::Checkpointer(std::filesystem::path file, std::vector<CheckpointPart> parts,
                           Metadata fingerprint, double seconds)
    : file_(std::move(file)), parts_(std::move(parts)), seconds_(seconds) {
  fingerprint_.metadata = std::move(fingerprint);
  note_signals();
}

void Checkpointer::restore() { restore_checkpoint(leaders_file(file_), parts_); }

void Checkpointer::save() {
  std::vector<CheckpointPart> parts = parts_;
  parts.emplace_back(kFingerprintPart, fingerprint_);
  if (is_leader()) save_checkpoint(file_, parts);
  since_saved_ = {};
}

bool Checkpointer::is_due(double share) const {
  return is_leader() && since_saved_.seconds() >= share * seconds_;
}

int Checkpointer::signal() { return noted_signal; }

}  // namespace wick::cli
