// What the tests of the thread pool share.
#pragma once

#include "support/property.hpp"

namespace wick::pool_tests {

class KernelThreads : public KernelTest {
 protected:
  void TearDown() override { set_num_threads(previous_); }

 private:
  int previous_ = get_num_threads();
};

using Pool = KernelThreads;

inline nn::Sequential network() {
  return nn::Sequential{nn::Conv2d(3, 24, 3, {.padding = 1}),
                        nn::BatchNorm2d(24),
                        nn::ReLU(),
                        nn::MaxPool2d(2),
                        nn::Conv2d(24, 24, 3, {.groups = 24}),
                        nn::Conv2d(24, 40, 3, {.stride = 2}),
                        nn::Dropout(0.1),
                        nn::Flatten(),
                        nn::Linear(640, 70),
                        nn::GELU(),
                        nn::Linear(70, 10)};
}

struct Training {
  void step() {
    optimizer.zero_grad();
    cross_entropy(model(x), target).backward();
    optimizer.step();
  }

  nn::Sequential model = network();
  optim::AdamW optimizer{model.parameters()};
  Tensor x = randn({21, 3, 24, 24});
  Tensor target = randint(0, 10, {21});
};

}  // namespace wick::pool_tests
