#include <cmath>

#include "support/property.hpp"

namespace wick {
namespace {

using KernelOptimizer = KernelTest;

/// What a plain loop keeps for one element.
struct Buffers {
  double momentum = 0;
  double square = 0;
  double third = 0;
};

/// `rule(step, value, grad, buffers)` gives an element's next value.
void check_steps(optim::Optimizer& optimizer,
                 const std::function<double(int, double, double, Buffers&)>& rule) {
  const Tensor& parameter = optimizer.parameters()[0];
  Array expected(parameter);
  std::vector<Buffers> buffers(expected.values.size());
  for (int step = 1; step <= 4; ++step) {
    parameter.set_grad(draw(parameter.shape(), parameter.dtype()));
    const Array grads(parameter.grad());
    for (std::size_t i = 0; i < buffers.size(); ++i)
      expected.values[i] = rule(step, expected.values[i], grads.values[i], buffers[i]);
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
    check_steps(optimizer, [&](int step, double value, double grad, Buffers& kept) {
      double& buffer = kept.momentum;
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
    check_steps(optimizer, [](int step, double value, double grad, Buffers& kept) {
      auto& [mean, square, unused] = kept;
      mean = 0.8 * mean + 0.2 * grad;
      square = 0.95 * square + 0.05 * grad * grad;
      return value * (1 - 0.1 * 0.2) - 0.1 * mean / (1 - std::pow(0.8, step)) /
                                           (std::sqrt(square / (1 - std::pow(0.95, step))) + 1e-3);
    });
  });
}

TEST_F(KernelOptimizer, NAdamMatchesALoop) {
  for_all([] {
    const optim::NAdamOptions options{.lr = 0.1,
                                      .betas = {0.8, 0.5},
                                      .eps = 0.1,
                                      .weight_decay = pick_flag() ? 0.2 : 0,
                                      .momentum_decay = 3,
                                      .decoupled_weight_decay = pick_flag(),
                                      .maximize = pick_flag()};
    optim::NAdam optimizer({pick_parameter()}, options);
    const auto mu = [](int step) { return 0.8 * (1 - std::pow(0.96, 3 * step) / 2); };
    check_steps(optimizer, [&](int step, double value, double grad, Buffers& kept) {
      auto& [mean, square, product] = kept;
      const double decay = options.weight_decay * value;
      grad = (options.maximize ? -grad : grad) + (options.decoupled_weight_decay ? 0 : decay);
      mean = 0.8 * mean + 0.2 * grad;
      square = 0.5 * square + 0.5 * grad * grad;
      product = (step == 1 ? 1 : product) * mu(step);
      const double ahead = mu(step + 1) * mean / (1 - product * mu(step + 1)) +
                           (1 - mu(step)) * grad / (1 - product);
      return value - (options.decoupled_weight_decay ? 0.1 * decay : 0) -
             0.1 * ahead / (std::sqrt(square / (1 - std::pow(0.5, step))) + 0.1);
    });
  });
}

TEST_F(KernelOptimizer, AdamMatchesALoop) {
  for_all([] {
    const optim::AdamOptions options{.lr = 0.1,
                                     .betas = {0.8, 0.5},
                                     .eps = 0.1,
                                     .weight_decay = pick_flag() ? 0.2 : 0,
                                     .amsgrad = pick_flag(),
                                     .maximize = pick_flag(),
                                     .decoupled_weight_decay = pick_flag()};
    optim::Adam optimizer({pick_parameter()}, options);
    check_steps(optimizer, [&](int step, double value, double grad, Buffers& kept) {
      auto& [mean, square, peak] = kept;
      const double decay = options.weight_decay * value;
      grad = (options.maximize ? -grad : grad) + (options.decoupled_weight_decay ? 0 : decay);
      mean = 0.8 * mean + 0.2 * grad;
      square = 0.5 * square + 0.5 * grad * grad;
      peak = options.amsgrad ? std::max(peak, square) : square;
      const double spread = std::sqrt(peak / (1 - std::pow(0.5, step))) + 0.1;
      return value - 0.1 * (options.decoupled_weight_decay ? decay : 0) -
             0.1 * mean / (1 - std::pow(0.8, step)) / spread;
    });
  });
}

TEST_F(KernelOptimizer, RMSpropMatchesALoop) {
  for_all([] {
    const optim::RMSpropOptions options{.lr = 0.05,
                                        .alpha = 0.9,
                                        .eps = 0.1,
                                        .weight_decay = pick_flag() ? 0.2 : 0,
                                        .momentum = pick_flag() ? 0.5 : 0,
                                        .centered = pick_flag(),
                                        .maximize = pick_flag()};
    optim::RMSprop optimizer({pick_parameter()}, options);
    check_steps(optimizer, [&](int /*step*/, double value, double grad, Buffers& kept) {
      auto& [velocity, square, mean] = kept;
      grad = (options.maximize ? -grad : grad) + options.weight_decay * value;
      square = 0.9 * square + 0.1 * grad * grad;
      if (options.centered) mean = 0.9 * mean + 0.1 * grad;
      velocity = options.momentum * velocity + grad / (std::sqrt(square - mean * mean) + 0.1);
      return value - 0.05 * velocity;
    });
  });
}

TEST_F(KernelOptimizer, AdagradMatchesALoop) {
  for_all([] {
    const optim::AdagradOptions options{.lr = 0.1,
                                        .lr_decay = pick_flag() ? 0.5 : 0,
                                        .weight_decay = pick_flag() ? 0.2 : 0,
                                        .initial_accumulator_value = pick_flag() ? 0.25 : 0,
                                        .eps = 0.1,
                                        .maximize = pick_flag()};
    optim::Adagrad optimizer({pick_parameter()}, options);
    check_steps(optimizer, [&](int step, double value, double grad, Buffers& kept) {
      grad = (options.maximize ? -grad : grad) + options.weight_decay * value;
      kept.square += grad * grad;
      const double spread = std::sqrt(options.initial_accumulator_value + kept.square) + 0.1;
      return value - 0.1 / (1 + (step - 1) * options.lr_decay) * grad / spread;
    });
  });
}

// A row of an embedding that gets no gradient would otherwise slow every later step.
TEST_F(KernelOptimizer, StateWithoutGradientsSkipsTheSubnormalNumbers) {
  if (!test_device().is_cpu()) GTEST_SKIP() << "a GPU is as fast on subnormal numbers";
  const auto check = [](optim::Optimizer&& optimizer, const Tensor& parameter) {
    for (int step = 0; step < 160; ++step) {
      optimizer.zero_grad();
      parameter.backward(full_like(parameter, step == 0 ? 1 : 0));
      optimizer.step();
      for (const auto& [name, state] : optimizer.state_dict()) {
        if (state.shape() != parameter.shape()) continue;
        for (const double value : state.to_vector<double>())
          ASSERT_TRUE(value == 0 || std::abs(value) >= 0x1p-126) << name << " at step " << step;
      }
    }
  };
  const Tensor x = ones({19}, {.requires_grad = true});
  check(optim::Adam({x}, {.betas = {0.5, 0.5}}), x);
  check(optim::NAdam({x}, {.betas = {0.5, 0.5}}), x);
  check(optim::SGD({x}, {.lr = 0.1, .momentum = 0.5}), x);
  check(optim::RMSprop({x}, {.alpha = 0.5, .momentum = 0.5, .centered = true}), x);
}

}  // namespace
}  // namespace wick
