#include <random>

#include "cpu/allocator.hpp"
#include "cpu/page_heap.hpp"
#include "support/testing.hpp"

namespace wick {
namespace {

class Memory : public testing::Test {
 protected:
  void SetUp() override { empty_cache(); }
  void TearDown() override { set_cache_limit(limit_); }

 private:
  int64_t limit_ = cpu::cache_limit();
};

TEST_F(Memory, IsCountedReusedAndGivenBack) {
  const int64_t before = memory_stats().allocated_bytes;
  reset_peak_memory_stats();
  const auto* first = empty({1 << 20}).const_data_ptr<float>();
  EXPECT_EQ(memory_stats().allocated_bytes, before);
  EXPECT_EQ(memory_stats().peak_allocated_bytes, before + (4 << 20));
  EXPECT_EQ(memory_stats().cached_bytes, 4 << 20);
  EXPECT_EQ(empty({(1 << 20) - 5}).const_data_ptr<float>(), first);
  empty_cache();
  EXPECT_EQ(memory_stats().cached_bytes, 0);
}

TEST_F(Memory, FreedBlocksMergeAndSplitAndNeverOverlap) {
  std::vector<Tensor> held(24);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat
  const int64_t before = memory_stats().allocated_bytes;
  for (int step = 0; step < 600; ++step) {
    const std::size_t i = random() % held.size();
    if (held[i].defined()) {
      ASSERT_TRUE((held[i] == static_cast<int>(i)).all().item<bool>()) << step;
    }
    held[i] = full({static_cast<int64_t>(100'000 + random() % 900'000)}, static_cast<int>(i),
                   {DType::Int8});
    if (step % 200 == 100) empty_cache();
  }
  held.clear();
  EXPECT_EQ(memory_stats().allocated_bytes, before);

  cpu::PageHeap heap;
  constexpr int64_t kRun = 1 << 20;
  const std::array runs{heap.take(kRun), heap.take(kRun), heap.take(kRun)};
  for (const int i : {0, 2, 1}) heap.put(runs.at(i), kRun);
  EXPECT_EQ(heap.take(2 * kRun), runs[0]);
  EXPECT_EQ(heap.cached_bytes(), kRun);
  // The last run grows into the pages after it.
  EXPECT_EQ(heap.take(5 * kRun), runs[2]);
  heap.put(runs[0], 7 * kRun);
  heap.trim(kRun);
  EXPECT_EQ(heap.cached_bytes(), kRun);
  heap.trim(0);
}

TEST_F(Memory, TheCacheStaysWithinItsLimit) {
  set_cache_limit(3 << 20);
  for (int64_t size = 1000; size < 2'000'000; size += size / 3) {
    (void)empty({size});
    ASSERT_LE(memory_stats().cached_bytes, 3 << 20);
  }
}

TEST_F(Memory, RunningOutIsAnErrorThatLosesNothing) {
  const Tensor kept = ones({3});
  const int64_t before = memory_stats().allocated_bytes;
  EXPECT_FAILS(zeros({int64_t{1} << 50}), Memory,
               "zeros: out of memory: cannot allocate 4503599627370496 bytes");
  EXPECT_FAILS(kept[0].expand({1 << 30, 1 << 30}) + 1, Memory, "add: out of memory");
  EXPECT_EQ(memory_stats().allocated_bytes, before);
  EXPECT_THAT(kept, HasValues({1, 1, 1}));
}

Tensor thrice(const Tensor& weight) {
  const Tensor x = ones({8, weight.size(1)});
  (void)linear(x, weight);
  (void)linear(x, weight);
  return linear(x, weight)[0][0];
}

TEST_F(Memory, PackedWeightsFollowEveryWriteAndEndWithTheirStorage) {
  {
    const Tensor weight = ones({20, 4});
    EXPECT_THAT(thrice(weight), HasValues({4}));
    EXPECT_GT(memory_stats().packed_bytes, 0);
    weight[0].detach().mul_(2);
    EXPECT_THAT(thrice(weight), HasValues({8}));
    auto* values = weight.data_ptr<float>();
    (void)thrice(weight);
    values[0] = 12;
    EXPECT_THAT(thrice(weight), HasValues({18}));
  }
  EXPECT_EQ(memory_stats().packed_bytes, 0);
}

TEST_F(Memory, PackedWeightsFollowStepsLoadsAndWritesThroughViews) {
  nn::Sequential model{nn::Conv2d(16, 16, 3), nn::Conv2d(16, 16, 1), nn::Flatten(),
                       nn::Linear(64, 20)};
  optim::SGD optimizer(model.parameters(), {.lr = 0.01});
  const Tensor x = randn({8, 16, 4, 4});
  const auto expect_fresh_packs = [&] {
    const Tensor y = model(x);
    empty_cache();
    for (int again = 0; again < 2; ++again) EXPECT_EQ(bits_of(model(x)), bits_of(y));
    EXPECT_GT(memory_stats().packed_bytes, (16 * 16 * 17 + 64 * 20) * 4);
  };
  expect_fresh_packs();
  model(x).sum().backward();
  optimizer.step();
  expect_fresh_packs();
  StateDict other;
  for (const auto& [name, values] : model.state_dict()) other.set(name, randn_like(values));
  model.load_state_dict(other);
  expect_fresh_packs();
  for (const Tensor& parameter : model.parameters()) parameter.detach().narrow(0, 1, 2).neg_();
  expect_fresh_packs();
}

TEST_F(Memory, WeightsThatOthersCanWriteOrThatDoNotFitAreNotKept) {
  std::vector<float> values(80, 1);
  const Tensor borrowed = from_blob(values.data(), {20, 4});
  EXPECT_THAT(thrice(borrowed), HasValues({4}));
  set_cache_limit(100);
  const Tensor large = ones({20, 4});
  EXPECT_THAT(thrice(large), HasValues({4}));
  EXPECT_EQ(memory_stats().packed_bytes, 0);
}

}  // namespace
}  // namespace wick
