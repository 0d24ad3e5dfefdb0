#pragma once

#include <wick/data.hpp>
#include <wick/distributed.hpp>
#include <wick/graph.hpp>
#include <wick/optim.hpp>

#include <optional>

#include "train/job.hpp"

namespace wick::cli {

/// Runs one optimisation step. On a GPU, launch overhead dominates a small network, so a
/// single-rank job replays a CUDA graph for every batch that has the first batch's shape.
class TrainStep {
 public:
  TrainStep(const Job& job, Device device, optim::Optimizer& optimizer)
      : job_(job), device_(device), optimizer_(optimizer), parallel_(*job.network) {}

  /// Gives the loss, without waiting for it. The batch may be on any device.
  Tensor step(const data::Batch& batch);
  /// Gives each rank the running statistics of rank 0, before they all score the network.
  void broadcast_buffers() const { parallel_.broadcast_buffers(); }

 private:
  Tensor step_eagerly(const data::Batch& batch);

  const Job& job_;
  Device device_;
  optim::Optimizer& optimizer_;
  distributed::DistributedDataParallel parallel_;
  /// What the graph reads and writes.
  data::Batch inputs_;
  Tensor loss_;
  std::optional<Graph> graph_;
};

}  // namespace wick::cli
