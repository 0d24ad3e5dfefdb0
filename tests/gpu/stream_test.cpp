#include <thread>

#include "support/sim.hpp"

namespace wick {
namespace {

TEST(Stream, GuardsNestAndBelongToTheirThread) {
  const Stream usual = Stream::current(test_device());
  const Stream side(test_device());
  EXPECT_NE(side, usual);
  {
    const StreamGuard outer(side);
    std::thread([&] { EXPECT_EQ(Stream::current(test_device()), usual); }).join();
    {
      const StreamGuard inner(usual);
      EXPECT_EQ(Stream::current(test_device()), usual);
    }
    EXPECT_EQ(Stream::current(test_device()), side);
  }
  EXPECT_EQ(Stream::current(test_device()), usual);
  EXPECT_FAILS(Stream(Device::cpu()), Device, "Stream: this needs a GPU");
}

TEST(Stream, SeesWhatAnotherWroteOnceItWaits) {
  const Stream usual = Stream::current(test_device());
  const Stream side(test_device());
  const Tensor x = full({1000}, 2.0);
  side.wait_stream(usual);
  Tensor y;
  {
    const StreamGuard guard(side);
    y = (x * x).sum();
  }
  usual.wait_event(side.record_event());
  EXPECT_THAT(y + 1, HasValues({4001}));
}

TEST(Stream, MemoryThatAnotherStreamUsesIsNotLentAgain) {
  const Stream side(test_device());
  Tensor x = full({1000}, 2.0);
  synchronize(test_device());
  Tensor y;
  {
    const StreamGuard guard(side);
    y = x.sum();
  }
  x = {};
  EXPECT_THAT(full({1000}, 7.0)[0], HasValues({7}));
  side.synchronize();
  EXPECT_THAT(y, HasValues({2000}));
}

TEST(Event, TimesWorkAndCanBePolled) {
  const Stream stream = Stream::current(test_device());
  const Event start = stream.record_event({.enable_timing = true});
  (void)randn({1 << 16}).exp();
  const Event end = stream.record_event({.enable_timing = true});
  while (!end.query()) std::this_thread::yield();
  EXPECT_TRUE(start.query());
  EXPECT_GT(start.elapsed_time(end), 0);
  EXPECT_FAILS(start.elapsed_time(stream.record_event()), Value, "both events need enable_timing");
  (void)ones({1});
  while (!stream.query()) std::this_thread::yield();
}

TEST(Stream, ManyThreadsShareOneDevice) {
  const Tensor weight = randn({8, 8});
  const Tensor expected = linear(weight, weight).relu().sum().to(Device::cpu());
  std::vector<std::jthread> threads;
  for (int i = 0; i < 6; ++i) {
    threads.emplace_back([&, i] {
      const StreamGuard guard(i % 2 == 0 ? Stream(test_device()) : Stream::current(test_device()));
      for (int again = 0; again < 50; ++again) {
        EXPECT_THAT(linear(weight, weight).relu().sum(), IsNear(expected));
      }
    });
  }
}

TEST(Fault, ComesAtTheNextWaitAndLeavesTheDeviceUsable) {
  const Tensor x = arange(4.0);
  const std::string met = " (met earlier, on " + to_string(test_device()) + ")";
  const Tensor picked = x.index_select(0, tensor({1, int64_t{1} << 40}));
  EXPECT_FAILS(picked.to_vector<float>(), Index,
               "index_select: index 1099511627776 is out of range for a dimension of size 4" + met);
  EXPECT_THAT(picked, HasValues({1, 0}));

  // The two lengths take the two ways to scatter.
  for (const int64_t length : {2, 200}) {
    const Tensor index = cat({tensor({-1}), zeros({length - 1}, {DType::Int64})});
    const Tensor y = zeros({2}).scatter_add(0, index, ones({length}));
    EXPECT_FAILS(Stream::current(test_device()).record_event().synchronize(), Index, "index -1");
    EXPECT_THAT(y, HasValues({0, 0}));
  }
  const Tensor rest = tensor({5}) % tensor({0});
  EXPECT_FAILS(synchronize(test_device()), Value, "remainder: integer division by zero" + met);
  EXPECT_THAT(x.sum(), HasValues({6}));
}

TEST(Fault, AnOpInPlaceLeavesItsTargetUnchanged) {
  const Tensor x = arange(6).view({2, 3});
  const auto expect_unchanged = [&] { EXPECT_THAT(x, HasValues({0, 1, 2, 3, 4, 5})); };
  for (const int64_t length : {2, 200}) {
    const Tensor index = cat({zeros({length - 1}, {DType::Int64}), tensor({3})});
    const Tensor terms = full({2, length}, 9);
    EXPECT_FAILS(x.scatter_(1, index.repeat({2, 1}), terms), Index, "index 3");
    EXPECT_FAILS(x.index_add_(1, index, terms), Index, "index 3");
    EXPECT_FAILS(x.index_copy_(1, index, terms), Index, "index 3");
    EXPECT_FAILS(x.index_fill_(1, index, 9), Index, "index 3");
    EXPECT_FAILS(x.index_reduce_(1, index, terms, ScatterReduction::Mean, {false}), Index,
                 "index 3");
    EXPECT_FAILS(x.index_put_({zeros_like(index), index}, 9), Index, "index 3");
    EXPECT_FAILS(x.index_put_({index, zeros_like(index)}, 9), Index, "index 3");
    expect_unchanged();
  }
  EXPECT_FAILS(x.masked_scatter_(x > 1, tensor({9})), Value, "fewer elements");
  const Tensor divisors = tensor({2, 0, 2});
  EXPECT_FAILS(x.floor_divide_(divisors), Value, "floor_divide_: integer division by zero");
  EXPECT_FAILS(x.remainder_(divisors), Value, "division by zero");
  EXPECT_FAILS(x.fmod_(divisors), Value, "division by zero");
  EXPECT_FAILS(x.div_(divisors, {RoundingMode::Trunc}), Value, "division by zero");
  expect_unchanged();
  EXPECT_THAT(x.remainder_(divisors + 1), HasValues({0, 0, 2, 0, 0, 2}));
}

TEST(Fault, OneReplayThatFailsDoesNotStopTheNext) {
  const Tensor x = zeros({2});
  const Tensor index = tensor({0, 2});
  Graph graph(test_device(), [&] { x.scatter_add_(0, index, ones({2})); });
  EXPECT_FAILS(graph.replay(), Index, "index 2");
  index.fill_(1);
  graph.replay();
  EXPECT_THAT(x, HasValues({0, 2}));
}

using SimStream = SimTest;

TEST_F(SimStream, WorkThatLacksAWaitSeesOldValues) {
  const Tensor x = zeros({1});
  synchronize(test_device());
  const Stream side(test_device());
  {
    const StreamGuard guard(side);
    x.fill_(1);
  }
  EXPECT_FALSE(side.query());
  EXPECT_THAT(x, HasValues({0}));
  side.synchronize();
  EXPECT_THAT(x, HasValues({1}));
}

}  // namespace
}  // namespace wick
