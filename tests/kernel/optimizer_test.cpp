#include <cmath>

#include "support/property.hpp"

namespace wick {
namespace {

using KernelOptimizer = KernelTest;

/// `rule(step, value, grad, first, second)` gives an element's next value, and keeps its state.
void check_steps(optim::Optimizer& optimizer,
                 const std::function<double(int, double, double, double&, double&)>& rule) {
  const Tensor& parameter = optimizer.parameters()[0];
  Array expected(parameter);
  std::vector<double> first(expected.values.size());
  std::vector<double> second = first;
  for (int step = 1; step <= 4; ++step) {
    parameter.set_grad(draw(parameter.shape(), parameter.dtype()));
    const Array grads(parameter.grad());
    for (std::size_t i = 0; i < first.size(); ++i)
      expected.values[i] = rule(step, expected.values[i], grads.values[i], first[i], second[i]);
    optimizer.step();
  }
  require_near(parameter, expected, 0, 16 * epsilon(parameter.dtype()));
}

Tensor pick_parameter() {
  return draw({pick_size(3), pick_size(pick(0, 9) == 0 ? 5000 : 70)},
              pick_flag() ? DType::Float32 : DType::Float64)
      .requires_grad_();
}

TEST_F(KernelOptimizer, SgdMatchesALoop) {
  for_all([] {
    optim::SGDOptions options{.lr = 0.1,
                              .momentum = pick_flag() ? 0.9 : 0,
                              .weight_decay = pick_flag() ? 0.1 : 0,
                              .maximize = pick_flag()};
    options.nesterov = options.momentum > 0 && pick_flag();
    options.dampening = options.nesterov ? 0 : 0.25;
    optim::SGD optimizer({pick_parameter()}, options);
    check_steps(optimizer, [&](int step, double value, double grad, double& buffer,
                               double& /*second*/) {
      grad = (options.maximize ? -grad : grad) + options.weight_decay * value;
      buffer = step == 1 || options.momentum == 0
                   ? grad
                   : options.momentum * buffer + (1 - options.dampening) * grad;
      return value - options.lr * (options.nesterov ? grad + options.momentum * buffer : buffer);
    });
  });
}

TEST_F(KernelOptimizer, AdamWMatchesALoop) {
  for_all([] {
    optim::AdamW optimizer({pick_parameter()},
                           {.lr = 0.1, .betas = {0.8, 0.95}, .eps = 1e-3, .weight_decay = 0.2});
    check_steps(optimizer, [](int step, double value, double grad, double& mean, double& square) {
      mean = 0.8 * mean + 0.2 * grad;
      square = 0.95 * square + 0.05 * grad * grad;
      return value * (1 - 0.1 * 0.2) - 0.1 * mean / (1 - std::pow(0.8, step)) /
                                           (std::sqrt(square / (1 - std::pow(0.95, step))) + 1e-3);
    });
  });
}

}  // namespace
}  // namespace wick
