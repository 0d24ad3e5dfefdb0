#include "support/testing.hpp"

namespace wick {
namespace {

constexpr auto kWolfe = optim::LineSearch::StrongWolfe;

/// Rosenbrock's function, whose minimum is at (1, 1).
struct Valley {
  explicit Valley(const optim::LBFGSOptions& options) : optimizer({x}, options) {}

  Tensor evaluate() {
    optimizer.zero_grad();
    Tensor loss = (1 - x[0]).square() + 100 * (x[1] - x[0].square()).square();
    loss.backward();
    return loss;
  }

  Tensor step() {
    return optimizer.step([this] { return evaluate(); });
  }

  Tensor x = tensor({-1.2, 1.0}, {.dtype = DType::Float64, .requires_grad = true});
  optim::LBFGS optimizer;
};

TEST(LBFGS, FindsTheMinimumAndReturnsTheFirstLoss) {
  Valley valley({.max_iter = 100, .history_size = 5, .line_search_fn = kWolfe});
  const NoGrad no_grad;
  EXPECT_THAT(valley.step(), HasValues({24.2}, 1e-5));
  EXPECT_THAT(valley.x, HasValues({1, 1}, 1e-4));
  EXPECT_FALSE(valley.optimizer.state_dict().contains("state.0.old_dirs.5"));
}

TEST(LBFGS, ResumesFromItsStateWithTheSameBits) {
  Valley running({.max_iter = 5, .line_search_fn = kWolfe});
  running.step();
  Valley resumed({});
  resumed.x.detach().copy_(running.x.detach());
  resumed.optimizer.load_state_dict(running.optimizer.state_dict());
  running.step();
  resumed.step();
  EXPECT_EQ(bits_of(running.x), bits_of(resumed.x));
}

TEST(LBFGS, UndoesAStepWhoseClosureFails) {
  Valley valley({.line_search_fn = kWolfe});
  const std::string start = bits_of(valley.x);
  int calls = 0;
  const auto reentrant = [&] { return ++calls < 6 ? valley.evaluate() : valley.step(); };
  EXPECT_FAILS(valley.optimizer.step(reentrant), Value, "middle of a step");
  EXPECT_EQ(bits_of(valley.x), start);
  EXPECT_THAT(valley.optimizer.state_dict().at("state.0.n_iter"), HasValues({0}));
  EXPECT_FAILS(valley.optimizer.step([] { return Tensor(); }), Value, "must return the loss");
  EXPECT_FAILS(valley.optimizer.step(), Value, "needs a closure");
  EXPECT_FAILS(valley.optimizer.add_param_group({ones({1})}), Value, "only one parameter group");
}

TEST(LBFGS, BacksOutOfWhereTheLossIsUndefined) {
  const Tensor x = full({}, 3.0, {.requires_grad = true});
  optim::LBFGS optimizer({x}, {.lr = 8, .max_iter = 50, .line_search_fn = kWolfe});
  optimizer.step([&] {
    optimizer.zero_grad();
    Tensor loss = x - x.log();
    loss.backward();
    return loss;
  });
  EXPECT_THAT(x, HasValues({1}, 1e-2));
}

TEST(LBFGS, TakesHalfPrecisionAndAScalerThatSkipsOverflows) {
  const Tensor x = zeros({2}, {.dtype = DType::BFloat16, .requires_grad = true});
  optim::LBFGS optimizer({x});
  optim::GradScaler scaler({.init_scale = 4});
  int calls = 0;
  const auto closure = [&] {
    optimizer.zero_grad();
    Tensor loss = (x.to(DType::Float32) - 4).square().sum();
    scaler.scale(++calls == 2 ? loss * kInf : loss).backward();
    return loss;
  };
  EXPECT_THAT(scaler.step(optimizer, closure), HasValues({32}));
  scaler.update();
  EXPECT_THAT(x, HasValues({0, 0}));
  EXPECT_EQ(scaler.get_scale(), 2);
  scaler.step(optimizer, closure);
  EXPECT_THAT(x, HasValues({4, 4}));
}

TEST(Closure, RunsOnceBeforeAnOrdinaryStep) {
  const Tensor x = full({}, 3.0, {.requires_grad = true});
  const Tensor loss = optim::SGD({x}, {.lr = 0.25}).step([&] {
    Tensor made = x.square();
    made.backward();
    return made;
  });
  EXPECT_THAT(loss, HasValues({9}));
  EXPECT_THAT(x, HasValues({1.5}));
}

}  // namespace
}  // namespace wick
