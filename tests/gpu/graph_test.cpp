#include <thread>

#include "support/sim.hpp"
#include "support/training.hpp"

namespace wick {
namespace {

struct Outcome {
  std::vector<float> losses;
  std::string state;
  GeneratorState generator;

  friend bool operator==(const Outcome&, const Outcome&) = default;
};

/// Twenty steps, of which those that `is_replayed` are a graph's.
Outcome train(const std::function<bool(int)>& is_replayed) {
  Training training(test_device());
  std::optional<Graph> graph;
  Tensor replayed_loss;
  Outcome outcome;
  for (int i = 0; i < 20; ++i) {
    training.load_batch(i);
    if (is_replayed(i) && !graph) {
      graph.emplace(test_device(), [&] { training.step(); });
      replayed_loss = training.loss;
    }
    is_replayed(i) ? graph->replay() : training.step();
    training.schedule.step();
    outcome.losses.push_back((is_replayed(i) ? replayed_loss : training.loss).item<float>());
  }
  outcome.state = bits_of(training.state());
  outcome.generator = default_generator().get_state();
  return outcome;
}

TEST(Graph, TwentyReplaysWithDropoutAndAScheduleEqualTwentyEagerSteps) {
  // CTest also runs this in a process of its own, where the capture is the libraries' first use.
  const Outcome replayed = train([](int) { return true; });
  const Outcome eager = train([](int) { return false; });
  EXPECT_EQ(replayed.losses, eager.losses);
  EXPECT_TRUE(replayed == eager);
  EXPECT_TRUE(train([](int i) { return i % 3 != 0; }) == eager);
}

TEST(Graph, SgdsFirstStepIsUndampedInAReplayToo) {
  const Tensor weight = zeros({1}, {.requires_grad = true});
  weight.set_grad(ones({1}));
  optim::SGD optimizer({weight}, {.lr = 1, .momentum = 0.5, .dampening = 0.75});
  Graph graph(test_device(), [&] { optimizer.step(); });
  EXPECT_THAT(weight, HasValues({0}));
  graph.replay();
  graph.replay();
  EXPECT_THAT(weight, HasValues({-1.75}));
  optimizer.set_momentum(0);
  graph.replay();
  EXPECT_THAT(weight, HasValues({-2.75}));

  Graph plain(test_device(), [&] { optimizer.step(); });
  optimizer.set_momentum(0.5);
  EXPECT_FAILS(plain.replay(), Value, "had no momentum when it was captured");
}

TEST(Graph, EachGeneratorGoesOnFromItsOwnState) {
  const Generator own(5);
  const auto draw = [&] {
    return cat({rand({5}, {own}), randn({3}), randperm(7, {own}), randint(0, 99, {3})});
  };
  Tensor drawn;
  Graph graph(test_device(), [&] { drawn = draw(); });
  for (const std::uint64_t seed : {1, 2}) {
    const auto twice = [&](const std::function<Tensor()>& next) {
      manual_seed(seed);
      own.manual_seed(10 + seed);
      const Tensor first = next().clone();
      return cat({first, next()});
    };
    EXPECT_THAT(twice([&] { return graph.replay(), drawn; }), IsNear(twice(draw)));
  }
}

TEST(Graph, KeepsItsTensorsAndItsMemoryToItself) {
  const int64_t before = memory_stats(test_device()).allocated_bytes;
  Tensor result;
  {
    Tensor x = full({100}, 3.0);
    Graph graph(test_device(), [&] { result = (x * x + 1).sum(); });
    x = {};
    empty_cache(test_device());
    const std::vector<Tensor> others{full({100}, 7.0), full({100}, 7.0), full({100}, 7.0)};
    graph.replay();
    EXPECT_THAT(cat(others).sum(), HasValues({2100}));
    graph.replay();
  }
  EXPECT_THAT(result, HasValues({1000}));
  result = {};
  empty_cache(test_device());
  EXPECT_EQ(memory_stats(test_device()).allocated_bytes, before);
  EXPECT_EQ(memory_stats(test_device()).cached_bytes, 0);
}

TEST(Graph, AReplayCountsAsAWrite) {
  const Tensor x = ones({1});
  const Tensor weight = ones({1}, {.requires_grad = true});
  Graph graph(test_device(), [&] { x.add_(1); });
  const Tensor y = x * weight;
  graph.replay();
  EXPECT_FAILS(y.backward(), Autograd, "has since been changed in place");
}

TEST(Graph, CopiesPinnedMemoryAtEachReplayOnAnyStream) {
  const Tensor in = zeros({2}, {.device = Device::cpu()}).pin_memory({test_device()});
  Tensor out;
  Graph graph(test_device(), [&] {
    out = (in.to(test_device(), {.non_blocking = true}) * 2)
              .to(Device::cpu(), {.non_blocking = true});
  });
  for (const double value : {1, 5}) {
    const StreamGuard guard{Stream(test_device())};
    in.fill_(value);
    graph.replay();
    Stream::current(test_device()).synchronize();
    EXPECT_THAT(out, HasValues({2 * value, 2 * value}));
  }
}

TEST(Graph, OtherThreadsGoOnDuringACapture) {
  const Tensor x = ones({1});
  Graph graph(test_device(), [&] {
    x.add_(1);
    std::thread([&] {
      EXPECT_THAT(x * 10, HasValues({10}));
      synchronize(test_device());
      empty_cache(test_device());
    }).join();
  });
  graph.replay();
  EXPECT_THAT(x, HasValues({2}));
}

TEST(Graph, RefusesWhatAReplayWouldNotRepeat) {
  const Tensor x = ones({1}, {.requires_grad = true});
  optim::AdamW optimizer({x});
  optim::OneCycleLR schedule(optimizer, 0.1, 10);
  const auto capture = [](const std::function<void()>& step) { Graph(test_device(), step); };
  EXPECT_FAILS(capture([&] { (void)x.item<float>(); }), Device,
               "item: a graph cannot capture a read by the host");
  EXPECT_FAILS(capture([] { (void)tensor({1, 2}); }), Device, "a copy between devices");
  EXPECT_FAILS(capture([] { synchronize(test_device()); }), Device, "a wait for the device");
  EXPECT_FAILS(capture([&] { schedule.step(); }), Device, "a schedule's step");
  EXPECT_FAILS(capture([] { manual_seed(1); }), Device, "the seeding of a generator");
  EXPECT_FAILS(capture([] { (void)rand({}, {.device = Device::cpu()}); }), Device, "on the CPU");
  EXPECT_FAILS(capture([] { const StreamGuard guard{Stream(test_device())}; }), Device, "streams");
  EXPECT_FAILS(capture([&] { capture([] {}); }), Device, "another graph");
  EXPECT_FAILS(capture({}), Value, "Graph: the step is empty");
  EXPECT_FAILS(Graph(Device::cpu(), [] {}), Device, "Graph: this needs a GPU");
  EXPECT_EQ(schedule.steps(), 0);
  EXPECT_THAT(x + 1, HasValues({2}));
}

using SimGraph = SimTest;

TEST_F(SimGraph, ACaptureHasTheRoomThatTheCacheHeld) {
  empty_cache(test_device());
  controls.memory_bytes = memory_stats(test_device()).allocated_bytes + (5 << 20);
  const auto step = [] { (void)ones({1 << 20}); };
  step();
  EXPECT_NO_THROW(Graph(test_device(), step).replay());
}

TEST_F(SimGraph, AReplayIsOneUploadAndOneLaunch) {
  Training training(test_device());
  training.load_batch(0);
  Graph graph(test_device(), [&] { training.step(); });
  EXPECT_EQ(launches_in([&] { graph.replay(); }), 2);
  EXPECT_FAILS(Graph(test_device(), [] { (void)ones({1}, {.device = Device::sim(1)}); }), Device,
               "a graph on sim:0 cannot capture work on sim:1");
}

}  // namespace
}  // namespace wick
