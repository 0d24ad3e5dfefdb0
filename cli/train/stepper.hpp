#pragma once

#include <wick/data.hpp>
#include <wick/graph.hpp>
#include <wick/optim.hpp>

#include <optional>

#include "train/job.hpp"

namespace wick::cli {

/// Takes training steps. On a GPU, where a small network's time would go into launches, batches of
/// the first one's size are replays of a graph.
class Stepper {
 public:
  Stepper(const Job& job, Device device, optim::Optimizer& optimizer)
      : job_(job), device_(device), optimizer_(optimizer) {}

  /// Gives the loss, without waiting for it. The batch may be on any device.
  Tensor step(const data::Batch& batch);

 private:
  Tensor step_eagerly(const data::Batch& batch);

  const Job& job_;
  Device device_;
  optim::Optimizer& optimizer_;
  /// What the graph reads and writes.
  data::Batch inputs_;
  Tensor loss_;
  std::optional<Graph> graph_;
};

}  // namespace wick::cli
