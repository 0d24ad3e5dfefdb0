// The state of a run other than its network and optimizer: the curves and the best weights.
#pragma once

#include <cmath>

#include "train/loop.hpp"

namespace wick::cli {

class History {
 public:
  History(Run& run, Progress& progress) : run_(run), progress_(progress) {}

  /// Queues a GPU's losses and reads several at once, because each read synchronises the device.
  void add_loss(const Tensor& loss, std::int64_t examples);
  /// Reads the queued losses. One that is not finite is an error.
  void flush();

  /// Copies the weights if this validation loss is the lowest so far.
  void update_best(const nn::Module& network, double loss, std::int64_t epoch);
  /// Empty until `update_best` has kept a copy.
  [[nodiscard]] const StateDict& best_weights() const { return best_weights_; }
  [[nodiscard]] std::int64_t best_epoch() const { return best_epoch_; }

  /// Includes the time from before the run was resumed.
  [[nodiscard]] double seconds() const { return earlier_seconds_ + run_.clock.seconds(); }

  /// Call `flush` first.
  [[nodiscard]] StateDict state_dict() const;
  void load_state_dict(const StateDict& state);

 private:
  Run& run_;
  Progress& progress_;
  std::vector<Tensor> pending_losses_;
  std::vector<std::int64_t> pending_examples_;
  double best_loss_ = HUGE_VAL;
  std::int64_t best_epoch_ = 0;
  StateDict best_weights_;
  double earlier_seconds_ = 0;
};

}  // namespace wick::cli
