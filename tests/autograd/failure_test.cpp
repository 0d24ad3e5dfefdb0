// What a backward that fails half way leaves behind.
#include <atomic>

#include "support/testing.hpp"

namespace wick {
namespace {

constexpr const char* kIncomplete = "a gradient is incomplete";

/// The loss is 2 * early + 3 * late. Backward reaches `late`, then the hook, and then `early`.
struct TwoLayers {
  TwoLayers() {
    const Tensor hidden = early + early;
    hidden.register_hook([this](const Tensor& /*grad*/) {
      if (throws) throw Error(ErrorKind::Value, "the hook failed");
      cancelled = cancels;
      return Tensor();
    });
    loss = hidden + late + late + late;
  }

  void fail_once() {
    throws = true;
    EXPECT_FAILS(loss.backward(), Value, "the hook failed");
    throws = false;
  }

  [[nodiscard]] Tensor weights() const { return stack({early, late}); }
  [[nodiscard]] Tensor grads() const { return stack({early.grad(), late.grad()}); }

  Tensor early = ones({}, {.requires_grad = true});
  Tensor late = ones({}, {.requires_grad = true});
  optim::SGD optimizer{{early, late}, {.lr = 1, .weight_decay = 1}};
  Tensor loss;
  bool throws = false;
  bool cancels = false;
  std::atomic<bool> cancelled = false;
};

TEST(FailedBackward, MovesNoWeightAndARetryGivesTheRightGradient) {
  TwoLayers model;
  model.fail_once();
  EXPECT_FALSE(model.late.grad().defined());
  EXPECT_FAILS(model.optimizer.step(), Autograd, kIncomplete);
  EXPECT_THAT(model.weights(), HasValues({1, 1}));

  model.loss.backward();
  EXPECT_THAT(model.grads(), HasValues({2, 3}));
  model.optimizer.step();
  EXPECT_THAT(model.weights(), HasValues({-2, -3}));
}

TEST(FailedBackward, SpoilsASumOfEarlierGradientsUntilTheyAreCleared) {
  for (const bool set_to_none : {true, false}) {
    TwoLayers model;
    model.loss.backward();
    model.fail_once();
    EXPECT_FAILS(model.optimizer.step(), Autograd, kIncomplete);
    EXPECT_FAILS(model.loss.backward(), Autograd, kIncomplete);
    EXPECT_FAILS(model.early.grad(), Autograd, kIncomplete);
    EXPECT_THAT(model.weights(), HasValues({1, 1}));

    model.optimizer.zero_grad(set_to_none);
    model.loss.backward();
    EXPECT_THAT(model.grads(), HasValues({2, 3}));
  }
}

TEST(FailedBackward, CountsACancellationAtAnyPoint) {
  for (const bool before_it_starts : {true, false}) {
    TwoLayers model;
    model.loss.backward();
    model.cancels = true;
    model.cancelled = before_it_starts;
    {
      const CancelWhen guard(model.cancelled);
      EXPECT_FAILS(model.loss.backward(), Cancelled, "cancelled");
    }
    EXPECT_FAILS(model.optimizer.step(), Autograd, kIncomplete);
    EXPECT_THAT(model.weights(), HasValues({1, 1}));
  }
}

TEST(FailedBackward, LeavesAScalerReadyForTheNextStep) {
  TwoLayers model;
  optim::GradScaler scaler({.init_scale = 4});
  model.loss = model.loss + model.loss + model.loss + model.loss;
  model.fail_once();
  EXPECT_FAILS(scaler.step(model.optimizer), Autograd, kIncomplete);
  model.optimizer.zero_grad();
  model.loss.backward();
  scaler.step(model.optimizer);
  EXPECT_THAT(model.weights(), HasValues({-2, -3}));
}

TEST(FailedBackward, UnderGradTouchesNoLeaf) {
  TwoLayers model;
  model.loss.backward();
  model.throws = true;
  EXPECT_FAILS(grad(model.loss, {model.early}), Value, "the hook failed");
  model.optimizer.step();
  EXPECT_THAT(model.weights(), HasValues({-2, -3}));
}

}  // namespace
}  // namespace wick
