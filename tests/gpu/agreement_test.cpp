// The device against the CPU, at sizes that take every path of its kernels.
#include "support/property.hpp"
#include "support/sim.hpp"
#include "support/training.hpp"

namespace wick {
namespace {

using Inputs = std::vector<Tensor>;

/// Runs `op` on the device and on the CPU, and compares the results and their gradients. The
/// tolerance is a share of each tensor's largest element.
void expect_agreement(const Inputs& inputs, double tolerance,
                      const std::function<Tensor(const Inputs&)>& op) {
  const auto run_on = [&](Device device) {
    Inputs moved;
    Inputs leaves;
    for (const Tensor& x : inputs) {
      moved.push_back(x.to(device).detach());
      if (is_floating_point(x.dtype())) leaves.push_back(moved.back().requires_grad_());
    }
    const Tensor y = op(moved);
    EXPECT_EQ(y.device(), device);
    Inputs results = grad(y, leaves, {{randn_like(y, {Generator(1), {}, Device::cpu()})}});
    results.push_back(y);
    return results;
  };
  const Inputs expected = run_on(Device::cpu());
  const Inputs actual = run_on(test_device());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Tensor error = actual[i].to(Device::cpu(), DType::Float64) - expected[i];
    EXPECT_LE(error.abs().max().item<double>(), tolerance * expected[i].abs().max().item<double>())
        << "result " << i << ", of " << expected[i].shape();
  }
}

TEST(Agreement, RandomNumbersAreTheCpus) {
  const auto draws = [](Device device, DType dtype) {
    const RandomOptions options{Generator(9), dtype, device};
    return Inputs{rand({1003}, options),
                  randint(-99, 99, {1003}, options),
                  randperm(200, options),
                  randperm(30'011, {options.generator, {}, device}),
                  dropout(ones({1003}, {dtype, device}), {.generator = options.generator}),
                  randn({1003}, options)};
  };
  for (const DType dtype : {DType::Float32, DType::Float64, DType::Float16, DType::BFloat16}) {
    const Inputs expected = draws(Device::cpu(), dtype);
    const Inputs actual = draws(test_device(), dtype);
    for (std::size_t i = 0; i + 1 < expected.size(); ++i)
      EXPECT_THAT(actual[i], IsNear(expected[i]));
    // The logarithm and the sine are each device's own, and no draw here is above 4.
    EXPECT_THAT(actual.back(), IsNear(expected.back(), 16 * epsilon(dtype)));
  }
}

TEST(Agreement, ScatterTakesItsTermsInTheCpusOrder) {
  for (const DType dtype : {DType::Float32, DType::BFloat16}) {
    for (const Shape& shape : {Shape{5, 70}, {3000, 3}, {40, 33'000}}) {
      const Inputs inputs{randn({7, shape[1]}, {.dtype = dtype}), randint(0, 7, shape),
                          randn(shape, {.dtype = dtype})};
      expect_agreement(inputs, 0, [](const Inputs& x) { return x[0].scatter_add(0, x[1], x[2]); });
    }
  }
}

TEST(Agreement, AnEmbeddingsGradientSortsOnlyItsIndices) {
  const Inputs inputs{randn({3, 50, 90}), randint(0, 50, {2000})};
  expect_agreement(inputs, 0, [](const Inputs& x) { return x[0].index_select(1, x[1]); });

  const Tensor y = inputs[0].requires_grad_().index_select(1, inputs[1]);
  const int64_t before = memory_stats(test_device()).allocated_bytes;
  reset_peak_memory_stats(test_device());
  y.backward(y.detach());
  EXPECT_LT(memory_stats(test_device()).peak_allocated_bytes - before, y.nbytes() / 2);
}

TEST(Agreement, MoreDimensionsThanOneLaunchHasRoomFor) {
  const Shape shape = Shape::filled(9, 3);
  const Ints order{4, 8, 0, 6, 2, 7, 1, 5, 3};
  const Inputs inputs{randn(shape), randn(shape).permute(order),
                      randint(0, 3, shape).permute(order)};
  expect_agreement(inputs, 1e-6, [](const Inputs& x) {
    const Tensor mixed = (x[0] * x[1]).gather(2, x[2]);
    return x[1].scatter_add(5, x[2], mixed).index({Slice({}, {}, 2), Slice({}, {}, 2)}).sum(4);
  });
}

TEST(Agreement, LargeReductionsNormsAndPools) {
  const Tensor images = randn({16, 21, 33, 35}) + 3;
  expect_agreement({images}, 1e-6, [](const Inputs& x) { return x[0].mean({0, 2, 3}); });
  expect_agreement({images.view({3, -1})}, 2e-6, [](const Inputs& x) { return x[0].softmax(1); });
  expect_agreement({images.view({-1, 3})}, 0, [](const Inputs& x) { return x[0].max(0).values; });
  expect_agreement({images, randn({21}), randn({21})}, 1e-5, [](const Inputs& x) {
    return avg_pool2d(batch_norm(x[0], {}, {}, {x[1], x[2], true}), 3, {.stride = 2, .padding = 1});
  });
}

TEST(Agreement, LibrariesAtTheSizesOfRealLayers) {
  // Half floats round each layer's result, in the forward pass and on the way back.
  for (const auto& [dtype, tolerance] :
       {std::pair(DType::Float32, 1e-5), {DType::BFloat16, 0x1p-6}}) {
    const auto draw = [&, type = dtype](const Shape& shape) { return (randn(shape) / 8).to(type); };
    for (const Activation activation :
         {Activation::None, Activation::GELU, Activation::GELUTanh, Activation::Tanh}) {
      expect_agreement(
          {draw({4, 32, 256}), draw({384, 256}), draw({384}), draw({4, 32, 384})}, tolerance,
          [&](const Inputs& x) { return linear(x[0], x[1], {x[2], x[3], activation}); });
    }
    expect_agreement({draw({2, 64, 4, 32}), draw({2, 64, 4, 32})}, tolerance, [](const Inputs& x) {
      return matmul(x[0].transpose(1, 2), x[1].permute({0, 2, 3, 1}));
    });
    expect_agreement({draw({8, 32, 14, 14}), draw({64, 32, 3, 3}), draw({64})}, tolerance,
                     [](const Inputs& x) { return conv2d(x[0], x[1], {x[2], 1, 1}); });
  }
}

TEST(Agreement, FusedActivationsAreTheRightOnesAndKeepNaN) {
  const Tensor x = linspace(-4, 4, 64).view({8, 8});
  const Tensor bias = zeros({8});
  // The two forms of GELU differ by up to 5e-4.
  EXPECT_THAT(linear(x, eye(8), {bias, {}, Activation::GELU}), IsNear(gelu(x), 1e-6));
  EXPECT_THAT(linear(x, eye(8), {bias, {}, Activation::GELUTanh}),
              IsNear(gelu(x, {Approximate::Tanh}), 1e-6));
  EXPECT_THAT(linear(x * kNaN, eye(8), {bias, {}, Activation::ReLU}), IsNear(x * kNaN));
}

TEST(Agreement, Tf32IsUsedOnlyWhenAllowed) {
  // 1 + 2^-12 is 1 in TF32.
  const Tensor x = full({8, 64, 16, 16}, 1 + 0x1p-12);
  const auto product = [&] {
    return linear(x.view({-1, 64}), ones({64, 64})).max().item<double>();
  };
  const auto convolution = [&] { return conv2d(x, ones({64, 64, 1, 1})).max().item<double>(); };
  EXPECT_EQ(product(), 64 + 0x1p-6);
  EXPECT_NEAR(convolution(), 64 + 0x1p-6, 0x1p-12);
  cuda::set_matmul_allow_tf32(true);
  cuda::set_cudnn_allow_tf32(true);
  // A real library is allowed to round, but need not.
  if (!test_device().is_cuda()) {
    EXPECT_EQ(product(), 64);
    EXPECT_EQ(convolution(), 64);
  }
  EXPECT_NEAR(product(), 64, 0x1p-6);
  cuda::set_matmul_allow_tf32(false);
}

TEST(Agreement, TheBenchmarkSwitchKeepsTheResults) {
  cuda::set_cudnn_benchmark(true);
  expect_agreement({randn({4, 16, 12, 12}), randn({24, 16, 3, 3})}, 1e-4,
                   [](const Inputs& x) { return conv2d(x[0], x[1]); });
  cuda::set_cudnn_benchmark(false);
}

TEST(Agreement, TrainingFollowsTheCpu) {
  const auto train = [](Device device) {
    Training training(device);
    for (int i = 0; i < 10; ++i) {
      training.load_batch(i);
      training.step();
      training.schedule.step();
    }
    return training.state();
  };
  EXPECT_THAT(train(test_device()), IsNear(train(Device::cpu()), 1e-5));
}

TEST(Agreement, AStepTakesAnyNumberOfParametersOfAnyDType) {
  const auto train = [](Device device) {
    const Generator generator(2);
    Inputs parameters;
    for (int64_t i = 0; i < 100; ++i) {
      const DType dtype = i < 90 ? DType::Float32 : DType::Float64;
      parameters.push_back(
          rand({i % 11}, {generator, dtype, i == 95 ? Device::cpu() : device, true}));
    }
    optim::AdamW optimizer(parameters, {.lr = 0.1});
    for (int step = 0; step < 3; ++step) {
      // A parameter that goes without a gradient does not count that step.
      for (std::size_t i = 0; i < parameters.size(); ++i) {
        parameters[i].set_grad(i % 3 == 1U * step ? Tensor()
                                                  : rand_like(parameters[i], {generator}));
      }
      optimizer.step();
    }
    for (Tensor& parameter : parameters) parameter = parameter.to(Device::cpu());
    return cat(parameters);
  };
  EXPECT_THAT(train(test_device()), IsNear(train(Device::cpu()), 1e-6));
}

using SimLibraries = SimTest;

TEST_F(SimLibraries, AConvolutionPastTheLimitIsSplitOrRefusedByName) {
  const Inputs inputs{randn({37, 2, 5, 5}), randn({3, 2, 2, 2}), randn({3})};
  const auto convolve = [](const Inputs& x) { return conv2d(x[0], x[1], {x[2]}); };
  for (const int64_t most : {50, 170, 900}) {
    controls.most_convolution_elements = most;
    expect_agreement(inputs, 1e-6, convolve);
  }
  controls.most_convolution_elements = 49;
  EXPECT_FAILS(convolve(inputs), Shape,
               "conv2d: cuDNN takes 49 elements at most, but one image has 50");
  EXPECT_FAILS(conv2d(ones({1, 1, 1, 1}), ones({1, 1, 1, 1}), {.stride = int64_t{1} << 31}), Value,
               "cuDNN takes a stride, padding or dilation of 2147483647 at most");
}

TEST_F(SimLibraries, AProductIsOneCallWhereverCublasCanReadItsOperands) {
  const Tensor x = ones({6, 8, 8});
  const Tensor bias = ones({8});
  const auto launches = [&](const Tensor& a, const Tensor& b) {
    return launches_in([&] { (void)matmul(a, b); });
  };
  EXPECT_EQ(launches(x, x.mT()), 1);
  EXPECT_EQ(launches(x.narrow(1, 1, 3).narrow(2, 1, 5), x.narrow(1, 0, 5)), 1);
  EXPECT_EQ(launches(x[0], x), 1);
  EXPECT_EQ(launches(x.transpose(0, 1), x.transpose(0, 1).mT()), 1);
  EXPECT_EQ(launches(x[0], x[1].select(1, 3)), 1);
  EXPECT_EQ(launches(x[0], bias.expand({8, 8})), 2);
  EXPECT_EQ(launches_in([&] { (void)linear(x, x[0], {bias, x, Activation::ReLU}); }), 1);
  EXPECT_EQ(launches_in([&] { (void)linear(x, x[0], {bias, x, Activation::GELUTanh}); }), 2);
  const Tensor half = x[0].to(DType::Float16);
  EXPECT_EQ(launches_in([&] { (void)linear(half, half, {{}, {}, Activation::GELUTanh}); }), 1);
  EXPECT_EQ(launches_in([&] { (void)linear(half, half, {{}, {}, Activation::GELU}); }), 2);
}

using SimTraining = SimTest;

TEST_F(SimTraining, AWarmStepNeverWaitsForTheDevice) {
  Training training(test_device());
  optim::GradScaler scaler;
  const auto step = [&] {
    training.load_batch(0);
    training.step();
    training.optimizer.zero_grad();
    const Autocast half(test_device().type());
    scaler.scale(cross_entropy(training.model(training.x), training.target)).backward();
    scaler.step(training.optimizer);
    scaler.update();
    training.schedule.step();
  };
  for (int warm = 0; warm < 2; ++warm) {
    step();
    synchronize(test_device());
  }
  EXPECT_EQ(waits_in(step), 0);
  EXPECT_EQ(waits_in([&] { (void)training.loss.item<float>(); }), 1);
}

}  // namespace
}  // namespace wick
