#include <thread>

#include "support/testing.hpp"

namespace wick {
namespace {

/// The loss is finite, but at 0 the gradient of `sqrt` is 0 / 0, and `exp` and `mul` follow it.
Tensor loss_with_nan_gradient(const Tensor& x) { return (sqrt(x * exp(x)) * 0).sum(); }

TEST(Anomaly, TheFirstOpToGiveNaNIsNamed) {
  const Tensor x = tensor({0.0, 1.0}, {.requires_grad = true});
  const DetectAnomaly detect;
  EXPECT_FAILS(loss_with_nan_gradient(x).backward(), Autograd,
               "sqrt gave a gradient with NaN for its input 0, which is [2]");
  EXPECT_FAILS(grad(loss_with_nan_gradient(x), {x}), Autograd, "sqrt gave");
}

TEST(Anomaly, ItIsOffByDefaultAndAllowsInfinities) {
  const Tensor x = tensor({0.0}, {.requires_grad = true});
  EXPECT_THAT(grad(loss_with_nan_gradient(x), {x})[0], HasValues({kNaN}));
  const DetectAnomaly detect;
  EXPECT_THAT(grad(sqrt(x), {x})[0], HasValues({kInf}));
}

TEST(Anomaly, OppositeInfinitiesFromTwoUsesAreFound) {
  const Tensor x = tensor({0.0}, {.requires_grad = true});
  const DetectAnomaly detect;
  EXPECT_FAILS((sqrt(x) - sqrt(x)).backward(), Autograd, "sqrt, summed with the other uses");
  EXPECT_FAILS((sqrt(x[0]) - sqrt(x[0])).backward(), Autograd, "select, summed with the other");
}

TEST(Anomaly, RowSparseGradientsAreReadToo) {
  const Tensor table = zeros({3, 1}, {.requires_grad = true});
  const DetectAnomaly detect;
  const Tensor rows = embedding(tensor({1, 1}), table, {.sparse = true});
  EXPECT_FAILS(rows.backward(tensor({{1.0}, {-1.0}}) / 0), Autograd, "embedding gave a gradient");
}

TEST(Anomaly, NoWeightStepsAfterIt) {
  const Tensor x = tensor({0.0}, {.requires_grad = true});
  optim::SGD optimizer({x});
  const DetectAnomaly detect;
  EXPECT_FAILS(loss_with_nan_gradient(x).backward(), Autograd, "NaN");
  EXPECT_THROW(optimizer.step(), Error);
  EXPECT_THAT(x, HasValues({0}));
}

TEST(Anomaly, TheGuardIsForOneThreadAndTheSwitchForAll) {
  const auto on_another_thread = [] {
    bool enabled = false;
    std::thread([&] { enabled = is_anomaly_enabled(); }).join();
    return enabled;
  };
  {
    const DetectAnomaly detect;
    EXPECT_TRUE(is_anomaly_enabled());
    EXPECT_FALSE(on_another_thread());
  }
  EXPECT_FALSE(is_anomaly_enabled());
  set_detect_anomaly(true);
  EXPECT_TRUE(on_another_thread());
  set_detect_anomaly(false);
}

}  // namespace
}  // namespace wick
