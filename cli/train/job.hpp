// The interface between each kind of data and the training loop.
#pragma once

#include <wick/data.hpp>
#include <wick/nn/module.hpp>
#include <wick/schedules.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "trained/stored.hpp"

namespace wick::cli {

/// The default hyperparameters for AdamW with a one-cycle schedule. Flags override the batch size,
/// the epochs and the learning rate.
struct Recipe {
  std::int64_t batch_size = 128;
  double rate = 3e-3;
  /// The default number of epochs is what it takes to reach this many steps, within the bounds
  /// below.
  std::int64_t steps = 1;
  std::int64_t min_epochs = 3;
  std::int64_t max_epochs = 3;
  double weight_decay = 1e-2;
  /// The pretrained parameters, whose learning rate is divided by `pretrained_slowdown`.
  std::vector<Tensor> pretrained = {};
  double pretrained_slowdown = 10;
  optim::OneCycleLROptions schedule = {};
  /// The norm that gradients are clipped to, if any.
  std::optional<double> max_grad_norm = {};
  /// Whether a GPU may replay a step as a graph. It must not if the inputs decide which ops run.
  bool replays_graph = true;
  double checkpoint_seconds = 10;
  std::int64_t workers = 0;
  /// A batch norm cannot train on a last batch of one.
  bool drop_last = false;
};

/// How the report shows a test example.
struct ExampleView {
  std::string caption;
  /// uint8 [C, H, W], if there is one.
  Tensor picture = {};
};

/// A batch is inputs and targets: int64 [N] classes, or float32 [N, 1].
struct Job {
  std::string model;
  std::shared_ptr<nn::Layer> network;
  Metadata metadata;
  /// What the examples are: "images" or "rows".
  std::string unit;
  data::SharedDataset training;
  /// The test examples or, if none are held out, the training ones without augmentation.
  data::SharedDataset scored;
  bool held_out = true;
  /// If there is a validation set, the run keeps the weights of the epoch with the lowest loss on
  /// it.
  std::optional<data::SharedDataset> validation = {};
  Recipe recipe = {};
  /// Runs on the device, before the network.
  std::function<Tensor(const Tensor&)> prepare = std::identity();
  /// Empty for regression.
  std::vector<std::string> classes = {};
  /// For regression, converts standardised outputs or targets back to the data's own units.
  std::function<Tensor(const Tensor&)> decode = {};
  /// Takes an index into `scored`.
  std::function<ExampleView(std::int64_t)> view_example = {};
  /// Sentences that tell the user how the data was interpreted.
  std::vector<std::string> notes = {};
  /// Every file that the examples were read from.
  std::vector<std::filesystem::path> files = {};
  /// If this is set, it writes the model into the run's folder, and `metadata` only identifies the
  /// run.
  std::function<void(const std::filesystem::path&)> save = {};
};

/// Each reads and checks all of the data, so that nothing is written for data that is bad.
Job idx_job(const TrainSettings& settings, int format);
Job picture_job(const TrainSettings& settings, int format);
Job table_job(const TrainSettings& settings, int format);
Job text_job(const TrainSettings& settings);

}  // namespace wick::cli
