#pragma once

#include <wick/data.hpp>
#include <wick/graph.hpp>
#include <wick/optim.hpp>

#include <optional>

#include "classifier.hpp"

namespace wick::cli {

/// Takes training steps. On a GPU, where a small network's time would go into launches, batches of
/// the first one's size are replays of a graph.
class Stepper {
 public:
  Stepper(const Classifier& classifier, optim::Optimizer& optimizer)
      : classifier_(classifier), optimizer_(optimizer) {}

  /// Gives the loss, without waiting for it.
  Tensor step(const data::Batch& batch);

 private:
  Tensor step_eagerly(const data::Batch& batch);

  const Classifier& classifier_;
  optim::Optimizer& optimizer_;
  /// What the graph reads and writes.
  data::Batch inputs_;
  Tensor loss_;
  std::optional<Graph> graph_;
};

}  // namespace wick::cli
