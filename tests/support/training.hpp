#pragma once

#include "support/testing.hpp"

namespace wick {

/// A small network with every kind of state: batch statistics, dropout, moments and a schedule. It
/// is built on the CPU and moved, so two with one seed start alike on any device.
struct Training : detail::Pinned {
  explicit Training(Device device)
      : host(Device::cpu()),
        model(network(device)),
        optimizer(model.parameters(), {.lr = 0.01}),
        schedule(optimizer, 0.02, 100),
        x(empty({8, 1, 8, 8}, {.device = device})),
        target(empty({8}, {DType::Int64, device})) {}

  static nn::Sequential network(Device device) {
    manual_seed(3);
    nn::Sequential made{nn::Conv2d(1, 4, 3, {.padding = 1, .bias = false}),
                        nn::BatchNorm2d(4),
                        nn::ReLU(),
                        nn::MaxPool2d(2),
                        nn::Flatten(),
                        nn::Dropout(0.25),
                        nn::Linear(64, 16),
                        nn::Tanh(),
                        nn::Dropout(0.25),
                        nn::Linear(16, 3)};
    made.to(device);
    return made;
  }

  void load_batch(std::uint64_t number) const {
    const Generator generator(number);
    x.copy_(randn(x.shape(), {generator}));
    target.copy_(randint(0, 3, target.shape(), {generator}));
  }

  void step() {
    optimizer.zero_grad();
    loss = cross_entropy(model(x), target);
    loss.backward();
    optimizer.step();
  }

  /// Every weight and buffer.
  [[nodiscard]] Tensor state() const {
    std::vector<Tensor> all;
    for (const auto& [name, tensor] : model.state_dict()) all.push_back(tensor.flatten());
    return cat(all).to(Device::cpu());
  }

  DefaultDevice host;
  nn::Sequential model;
  optim::AdamW optimizer;
  optim::OneCycleLR schedule;
  Tensor x;
  Tensor target;
  Tensor loss;
};

}  // namespace wick
