// What a run remembers beside its network and its optimizer.
#pragma once

#include <cmath>

#include "train/loop.hpp"

namespace wick::cli {

class History {
 public:
  History(Run& run, Progress& progress) : run_(run), progress_(progress) {}

  /// Holds a GPU's losses back until several are due, since reading one waits for it.
  void add_loss(const Tensor& loss, std::int64_t examples);
  /// A loss that is not finite is an error.
  void flush();

  /// Keeps a copy of the weights, if that loss in validation is the best so far.
  void update_best(const nn::Module& network, double loss, std::int64_t epoch);
  /// Empty if none has been considered.
  [[nodiscard]] const StateDict& best_weights() const { return best_weights_; }
  [[nodiscard]] std::int64_t best_epoch() const { return best_epoch_; }

  /// With the time before the run was resumed.
  [[nodiscard]] double seconds() const { return earlier_seconds_ + run_.clock.seconds(); }

  /// Flush first.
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
