#include <thread>

#include "models/onnx_files.hpp"

namespace wick::onnx {
namespace {

Names names_in(const StateDict& state) {
  Names names;
  for (const auto& entry : state) names.push_back(entry.first);
  return names;
}

TEST(OnnxModule, ItDeclaresItsInputsAndChecksThem) {
  const Model model = small_layer().load();
  EXPECT_EQ(to_string(model.inputs().at(0)), "float32 [batch, 2]");
  EXPECT_EQ(to_string(model.outputs().at(0)), "float32 of any shape");
  EXPECT_THAT(model.run({{"x", tensor({{1.0, 2.0}})}}).at("y"), HasValues({5.5, 0}));
  EXPECT_FAILS(model(ones({4, 3})), Shape,
               R"(the input "x" must be float32 [batch, 2], not float32 [4, 3])");
  EXPECT_FAILS(model(ones({2})), Shape, "not float32 [2]");
  EXPECT_FAILS(model(ones({1, 2}, {DType::Float64})), DType, "not float64 [1, 2]");
  EXPECT_FAILS(model.run({}), Value,
               R"(the input "x" is missing: the model takes "x" (float32 [batch, 2]))");
  EXPECT_FAILS(model.run({{"z", ones({1, 2})}}), Value, R"(has no input "z")");
}

TEST(OnnxModule, AFailureNamesItsNodeOrTheInputsThatDisagree) {
  const auto sum_of = [](const std::string& first, const std::string& second) {
    return Net()
        .input("a", {first})
        .input("b", {second})
        .node("Add", {"a", "b"}, {"y"})
        .output("y");
  };
  const StateDict inputs{{"a", ones({2})}, {"b", ones({3})}};
  EXPECT_FAILS(sum_of("n", "m").load().run(inputs), Shape, R"(Add "y": add: )");
  EXPECT_FAILS(sum_of("n", "n").load().run(inputs), Shape,
               R"(n is 2 in the input "a", but 3 in "b")");
  EXPECT_FAILS(sum_of("n", "n").load()(ones({2})), Value, "has 2 and 1: run takes them by name");
}

TEST(OnnxModule, OnlyWeightsAreParameters) {
  Net net;
  net.input("x");
  for (const char* name : {"scale", "mean", "variance", "token"}) net.store(name, ones({2}));
  net.store("mask", tensor({0.0, -kInf}))
      .store("half", tensor({0.5}))
      .store("scales", tensor({1.0, 1.0}))
      .store("unused", ones({2}))
      .node("Identity", {"scale"}, {"shift"})
      .node("BatchNormalization", {"x", "scale", "shift", "mean", "variance"}, {"a"})
      .node("Resize", {"a", "", "scales"}, {"b"})
      .node("Sum", {"b", "token", "mask", "half"}, {"y"})
      .output("y");
  const Model model = net.load();
  EXPECT_THAT(names_in(model.named_parameters()), ElementsAre("scale", "token", "shift"));
  EXPECT_THAT(names_in(model.named_buffers()), ElementsAre("mean", "variance", "mask"));
  EXPECT_FALSE(model.get_parameter("scale").is_alias_of(model.get_parameter("shift")));
  EXPECT_FALSE(model.training());
}

TEST(OnnxModule, ItIsTrainedAndSavedAsAnyModuleIs) {
  nn::Sequential model{small_layer().load(), nn::Identity()};
  const Tensor x = tensor({{1.0, 2.0}});
  optim::SGD optimizer(model.parameters(), {.lr = 0.5});
  model(x).sum().backward();
  EXPECT_THAT(model.get_parameter("0.w").grad(), HasValues({1, 0, 2, 0}));
  optimizer.step();
  EXPECT_THAT(model(x), HasValues({2.5, 0}));

  nn::Sequential fresh{small_layer().load()};
  const NoGrad no_grad;
  // By the third run, the old weights are kept packed.
  for (int i = 0; i < 3; ++i) EXPECT_THAT(fresh(x), HasValues({5.5, 0}));
  fresh.load_state_dict(model.state_dict());
  EXPECT_THAT(fresh(x), HasValues({2.5, 0}));
}

TEST(OnnxModule, InferenceNeverAppliesDropoutUnasked) {
  const auto dropping = [](Net net) {
    return net.input("x").node("Dropout", {"x", "", "training"}, {"y"}).output("y").load();
  };
  const Tensor x = ones({1000});
  Model exported_in_training = dropping(Net().store("training", tensor(true)));
  EXPECT_FAILS(exported_in_training(x), Value, "exported in training mode");
  exported_in_training.train();
  EXPECT_THAT(exported_in_training(x).min(), HasValues({0}));

  Model switched = dropping(Net().input("training", {}, DType::Bool));
  EXPECT_THAT(switched.run({{"x", x}, {"training", tensor(true)}}).at("y").min(), HasValues({0}));
  switched.train();
  EXPECT_THAT(switched.run({{"x", x}, {"training", tensor(false)}}).at("y"), IsNear(x));
}

TEST(OnnxModule, ABatchNormNeverChangesItsStatistics) {
  const auto normalizing = [](const Settings& settings) {
    Net net;
    for (const char* name : {"scale", "shift", "mean", "var"}) net.store(name, ones({1}));
    return net.input("x")
        .node("BatchNormalization", {"x", "scale", "shift", "mean", "var"}, {"y", "m", "v"},
              settings)
        .output("y");
  };
  Model model = normalizing({{"training_mode", 1}}).load(false);
  model.train();
  EXPECT_THAT(model(tensor({{10.0}, {20.0}})), HasValues({0, 2}, 1e-5));
  for (const auto& entry : model.named_buffers()) EXPECT_THAT(entry.second, HasValues({1}));
  // The older form of training must not pass for inference once its unused outputs are gone.
  EXPECT_THAT(normalizing({}).load(true, 13)(tensor({{10.0}, {20.0}})), HasValues({0, 2}, 1e-5));
}

TEST(OnnxModule, ConstantsAndCastsFollowItsDtypeAndDevice) {
  Net net;
  net.input("x")
      .store("w", eye(2))
      .store("shape", tensor({2, 2}))
      .node("ConstantOfShape", {"shape"}, {"zeros"})
      .node("Exp", {"zeros"}, {"ones"})
      .node("Cast", {"x"}, {"same"}, {{"to", 1}})
      .node("MatMul", {"same", "w"}, {"a"})
      .node("MatMul", {"a", "ones"}, {"y"})
      .output("y");
  Model model = net.load();
  model.to(DType::Float64);
  const Tensor y = model(tensor({{1.0, 1e-10}}, {DType::Float64}));
  EXPECT_THAT(y, HasValues({1 + 1e-10, 1 + 1e-10}));
  EXPECT_EQ(y.device(), test_device());
  EXPECT_FAILS(model(ones({1, 2})), DType, "must be float64");
}

TEST(OnnxModule, ChangingAnOutputLeavesTheModelAlone) {
  const Model model =
      Net().store("w", tensor({1, 2})).node("Identity", {"w"}, {"y"}).output("y").load();
  model.run({}).at("y").zero_();
  EXPECT_THAT(model.run({}).at("y"), HasValues({1, 2}));
}

TEST(OnnxModule, EachValueIsFreedAfterItsLastUse) {
  Net net;
  net.input("v0");
  for (int i = 0; i < 20; ++i)
    net.node("Neg", {"v" + std::to_string(i)}, {"v" + std::to_string(i + 1)});
  const Model model = net.output("v20").load();
  const Tensor x = ones({1 << 18}, {.device = Device::cpu()});
  reset_peak_memory_stats();
  const int64_t before = memory_stats().allocated_bytes;
  (void)model(x);
  EXPECT_LT(memory_stats().peak_allocated_bytes - before, 3 * x.nbytes());
}

TEST(OnnxModule, ManyThreadsRunItAtOnce) {
  const Model model = small_layer().load();
  std::vector<std::jthread> threads;
  for (int rows = 1; rows <= 4; ++rows) {
    threads.emplace_back([&, x = full({rows, 2}, 1.0 * rows), rows] {
      const NoGrad no_grad;
      for (int i = 0; i < 50; ++i) EXPECT_EQ(model(x).sum().item<float>(), rows * (3 * rows + 0.5));
    });
  }
}

/// It doubles `x`, `count` times or until its sum passes 10, and lists each value.
Net doubling() {
  Net body;
  body.input("round")
      .input("going")
      .input("value")
      .store("limit", tensor(10.0))
      .node("Mul", {"value", "factor"}, {"next"})
      .node("ReduceSum", {"next"}, {"total"})
      .node("Less", {"total", "limit"}, {"again"})
      .output("again")
      .output("next")
      .output("next");
  Net net;
  net.input("x")
      .input("count", {}, DType::Int64)
      .store("factor", tensor({2.0, 2.0}))
      .store("yes", tensor(true))
      .node("Loop", {"count", "yes", "x"}, {"y", "all"}, {{"body", body.inner()}})
      .output("y")
      .output("all");
  return net;
}

TEST(OnnxControl, ALoopSeesTheGraphAroundItAndHasGradients) {
  const Model model = doubling().load();
  const auto run = [&](int count) {
    return model.run({{"x", ones({2})}, {"count", tensor(count)}});
  };
  EXPECT_THAT(run(2).at("all"), IsNear(tensor({{2.0, 2.0}, {4.0, 4.0}})));
  const Tensor y = run(100).at("y");
  EXPECT_THAT(y, HasValues({8, 8}));
  y.sum().backward();
  EXPECT_THAT(model.get_parameter("factor").grad(), HasValues({12, 12}));
}

TEST(OnnxControl, ABodyCanEndALoopThatWasGivenNoCondition) {
  Net body;
  body.input("round").input("going").input("v").store("no", tensor(false));
  body.node("Add", {"v", "v"}, {"next"}).output("no").output("next");
  Net net;
  net.input("x").store("count", tensor(5));
  net.node("Loop", {"count", "", "x"}, {"y"}, {{"body", body.inner()}}).output("y");
  EXPECT_THAT(net.load()(ones({1})), HasValues({2}));
}

TEST(OnnxControl, AnEndlessLoopCanBeCancelled) {
  const Net body = Net().input("round").input("going").input("v").output("going").output("v");
  const Model model = Net()
                          .input("x")
                          .node("Loop", {"", "", "x"}, {"y"}, {{"body", body.inner()}})
                          .output("y")
                          .load();
  const Tensor x = ones({1});
  std::atomic<bool> stop = false;
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    stop = true;
  });
  const CancelWhen cancel(stop);
  EXPECT_THAT([&] { (void)model(x); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("cancelled")));
}

TEST(OnnxControl, OnlyTheBranchThatIsTakenRuns) {
  const Net plain = Net().node("Neg", {"x"}, {"a"}).output("a");
  const Net broken = Net().store("s", tensor({7})).node("Reshape", {"s", "s"}, {"b"}).output("b");
  Net net;
  net.input("x")
      .input("c", {}, DType::Bool)
      .node("If", {"c"}, {"y"}, {{"then_branch", plain.inner()}, {"else_branch", broken.inner()}})
      .output("y");
  const Model model = net.load();
  EXPECT_THAT(model.run({{"x", ones({1})}, {"c", tensor(true)}}).at("y"), HasValues({-1}));
  EXPECT_FAILS(model.run({{"x", ones({1})}, {"c", tensor(false)}}), Shape, R"(Reshape "b")");
}

}  // namespace
}  // namespace wick::onnx
