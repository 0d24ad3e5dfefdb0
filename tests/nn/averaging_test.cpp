#include "support/testing.hpp"

namespace wick {
namespace {

class Averaging : public WithFolder {
 protected:
  /// Sets all of the model's tensors to each value in turn, and adds it to the average.
  template <class M>
  static void follow(nn::AveragedModel<M>& averaged, const M& model,
                     const std::vector<int>& values) {
    for (const int value : values) {
      for (const auto& entry : model.state_dict()) entry.second.fill_(value);
      averaged.update_parameters(model);
    }
  }
};

TEST_F(Averaging, ByDefaultParametersGetTheMeanAndBuffersTheLatestValue) {
  const nn::BatchNorm1d model(1);
  nn::AveragedModel averaged(model);
  follow(averaged, model, {1, 2, 9});
  EXPECT_THAT(averaged.module.weight, HasValues({4}, 1e-6));
  EXPECT_THAT(averaged.module.running_mean, HasValues({9}));
  EXPECT_THAT(averaged.n_averaged, HasValues({3}));
  EXPECT_THAT(model.weight, HasValues({9}));
}

TEST_F(Averaging, AMovingAverageStartsFromTheFirstUpdate) {
  const nn::BatchNorm1d model(1);
  nn::AveragedModel averaged(model, {.ema_decay = 0.75, .use_buffers = true});
  follow(averaged, model, {8, 0, 2});
  EXPECT_THAT(averaged.module.weight, HasValues({5}));
  EXPECT_THAT(averaged.module.running_var, HasValues({5}));
  EXPECT_THAT(averaged.module.num_batches_tracked, HasValues({2}));
}

TEST_F(Averaging, ATiedWeightMovesOnce) {
  nn::Sequential model{nn::Linear(1, 1), nn::Linear(1, 1)};
  model.set_parameter("1.weight", model.get_parameter("0.weight"));
  nn::AveragedModel averaged(model);
  follow(averaged, model, {0, 8});
  EXPECT_THAT(averaged.get_parameter("module.1.weight"), HasValues({4}));
}

TEST_F(Averaging, WhatNeverChangesStaysExact) {
  const nn::BatchNorm1d model(64);
  model.weight.detach().copy_(randn({64}));
  model.running_mean.fill_(-kInf);
  nn::AveragedModel averaged(model, {.ema_decay = 0.9, .use_buffers = true});
  for (int step = 0; step < 20; ++step) averaged.update_parameters(model);
  EXPECT_EQ(bits_of(averaged.module.weight), bits_of(model.weight));
  EXPECT_EQ(bits_of(averaged.module.running_mean), bits_of(model.running_mean));
}

TEST_F(Averaging, InferenceSeesEachUpdate) {
  const nn::Linear model(64, 64, {.bias = false});
  nn::AveragedModel averaged(model);
  const NoGrad no_grad;
  follow(averaged, model, {1});
  for (int call = 0; call < 4; ++call) (void)averaged(ones({16, 64}));
  follow(averaged, model, {3});
  EXPECT_THAT(averaged(ones({16, 64})), IsNear(full({16, 64}, 128.0)));
}

TEST_F(Averaging, ACheckpointResumesIt) {
  const nn::Linear model(1, 1);
  nn::AveragedModel first(model);
  follow(first, model, {1, 2});
  save_checkpoint(folder / "run.safetensors", {{"swa", first}});
  nn::AveragedModel second(model);
  load_checkpoint(folder / "run.safetensors", {{"swa", second}});
  follow(second, model, {9});
  EXPECT_THAT(second.module.weight, HasValues({4}, 1e-6));
}

TEST_F(Averaging, AHalfPrecisionModelNeedsAFloat32Average) {
  const nn::Linear model(1, 1, {.dtype = DType::BFloat16});
  nn::AveragedModel averaged(model, {.ema_decay = 0.999});
  EXPECT_FAILS(follow(averaged, model, {1}), DType, "keep this model in float32");
  EXPECT_FAILS(nn::AveragedModel(model).update_parameters(model), DType, "in float32");
  averaged.to(DType::Float32);
  follow(averaged, model, {1, 2});
  EXPECT_THAT(averaged.module.weight, HasValues({1.001}, 1e-6));
}

TEST_F(Averaging, AModelThatDoesNotMatchChangesNothing) {
  nn::Sequential average{nn::Linear(1, 1), nn::Linear(1, 1)};
  const Tensor before = average.get_parameter("0.weight").detach().clone();
  const Tensor count = tensor({1});
  const auto add = [&](const nn::Sequential& model) { nn::update_average(average, model, count); };
  EXPECT_FAILS(add(nn::Sequential{nn::Linear(1, 1), nn::Linear(1, 2)}), Shape, R"("1.weight" is)");
  EXPECT_FAILS(add(nn::Sequential{nn::Linear(1, 1)}), Value, "which the model lacks");
  EXPECT_FAILS(nn::update_average(average, average, count, {.ema_decay = 2}), Value, "ema_decay");
  EXPECT_FAILS(nn::update_average(average, average, ones({})), Value, "one int64");
  EXPECT_THAT(average.get_parameter("0.weight"), IsNear(before));
  EXPECT_THAT(count, HasValues({1}));
}

TEST_F(Averaging, UpdateBnAveragesOverBatchesAndRestoresTheSettings) {
  nn::BatchNorm1d norm(1);
  norm.running_mean.fill_(100);
  norm.eval();
  nn::update_bn(norm, [&] {
    EXPECT_FALSE(norm(tensor({0.0, 2.0}).view({2, 1})).requires_grad());
    (void)norm(tensor({3.0, 7.0}).view({2, 1}));
  });
  EXPECT_THAT(norm.running_mean, HasValues({3}, 1e-6));
  EXPECT_THAT(norm.running_var, HasValues({5}, 1e-6));
  EXPECT_FALSE(norm.training());
  norm.train();
  (void)norm(full({2, 1}, 13.0));
  EXPECT_THAT(norm.running_mean, HasValues({4}, 1e-6));
}

TEST_F(Averaging, AFailedUpdateBnKeepsTheStatistics) {
  nn::BatchNorm1d norm(1);
  norm.running_mean.fill_(100);
  EXPECT_FAILS(nn::update_bn(norm, [] {}), Value, "ran no batch");
  const auto second_is_bad = [&] {
    (void)norm(ones({2, 1}));
    (void)norm(ones({2}));
  };
  EXPECT_FAILS(nn::update_bn(norm, second_is_bad), Shape, "BatchNorm1d takes");
  EXPECT_THAT(norm.running_mean, HasValues({100}));
  EXPECT_THAT(norm.num_batches_tracked, HasValues({0}));
}

TEST_F(Averaging, TheScheduleGoesFromThePresentRateToItsOwn) {
  optim::SGD optimizer({variable({1})}, {.lr = 1});
  optim::SWALR schedule(optimizer, 0.2, {4, optim::AnnealStrategy::Linear});
  std::vector<double> rates;
  for (int step = 0; step < 6; ++step, schedule.step()) rates.push_back(optimizer.lr());
  EXPECT_THAT(rates,
              testing::Pointwise(testing::DoubleNear(1e-12), {1.0, 0.8, 0.6, 0.4, 0.2, 0.2}));
}

}  // namespace
}  // namespace wick
