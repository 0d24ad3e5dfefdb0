#include "support/sim.hpp"
#include "support/training.hpp"

namespace wick {
namespace {

MemoryStats stats() { return memory_stats(test_device()); }

TEST(GpuMemory, IsCountedReusedAndGivenBack) {
  empty_cache(test_device());
  reset_peak_memory_stats(test_device());
  const int64_t before = stats().allocated_bytes;
  const auto* first = empty({1 << 20}).const_data_ptr<float>();
  EXPECT_EQ(stats().allocated_bytes, before);
  EXPECT_EQ(stats().peak_allocated_bytes, before + (4 << 20));
  EXPECT_EQ(stats().cached_bytes, 4 << 20);
  EXPECT_EQ(empty({(1 << 20) - 5}).const_data_ptr<float>(), first);
  empty_cache(test_device());
  EXPECT_EQ(stats().cached_bytes, 0);
}

TEST(GpuMemory, TheCacheStaysWithinItsLimit) {
  set_cache_limit(1 << 20, test_device());
  for (int64_t size = 1000; size < 600'000; size += size / 2) {
    EXPECT_THAT((ones({size}) * 2)[-1], HasValues({2}));
    EXPECT_LE(stats().cached_bytes, 1 << 20);
  }
  set_cache_limit(INT64_MAX, test_device());
}

TEST(GpuMemory, RunningOutIsAnErrorThatLosesNothing) {
  const Tensor kept = ones({3});
  const int64_t before = stats().allocated_bytes;
  for (const int64_t size : {int64_t{1} << 50, (int64_t{1} << 61) - 1}) {
    EXPECT_FAILS(zeros({size}), Memory, "zeros: " + to_string(test_device()) + " is out of memory");
  }
  EXPECT_EQ(stats().allocated_bytes, before);
  EXPECT_THAT(kept + 1, HasValues({2, 2, 2}));
}

TEST(GpuMemory, OffsetsPast32BitsReachTheRightElements) {
  const int64_t far = (int64_t{1} << 32) + 5;
  const Tensor x = empty_strided({2, 3}, {far, 1}, {DType::UInt8});
  x.copy_(tensor({{1, 2, 3}, {4, 5, 6}}));
  x.scatter_add_(0, tensor({{1, 0, 1}}), x[0].unsqueeze(0));
  EXPECT_THAT(x.sum(0), HasValues({6, 9, 12}));
  EXPECT_THAT(x.index_select(0, tensor({1})), HasValues({5, 5, 9}));
  EXPECT_THAT((x * 2).amax(1), HasValues({8, 18}));
}

TEST(GpuMemory, OverTwoBillionElementsAreAllReached) {
  if (!test_device().is_cuda()) GTEST_SKIP() << "this takes too long without a GPU";
  const int64_t count = (int64_t{1} << 33) + 3;
  const Tensor x = ones({count}, {DType::UInt8}).add_(1);
  x[-1].fill_(9);
  EXPECT_EQ(x.sum().item<int64_t>(), 2 * count + 7);
  EXPECT_EQ(x.argmax().item<int64_t>(), count - 1);
}

using SimMemory = SimTest;

TEST_F(SimMemory, AFullDeviceGivesUpItsCacheFirst) {
  empty_cache(test_device());
  controls.memory_bytes = stats().allocated_bytes + (5 << 20);
  (void)ones({1 << 20});
  const Tensor other = ones({1 << 19});
  EXPECT_EQ(stats().cached_bytes, 0);
  EXPECT_FAILS(ones({1 << 20}), Memory, "4194304 bytes were asked for, where 3145728 are free");
}

TEST_F(SimMemory, AStepThatRunsOutAnywhereLeaksNothing) {
  const int64_t before = stats().allocated_bytes;
  int failures = 0;
  for (int64_t room = 0;; room += 1536, ++failures) {
    empty_cache(test_device());
    controls.memory_bytes = before + room;
    try {
      Training training(test_device());
      training.load_batch(0);
      training.step();
      break;
    } catch (const Error& error) {
      ASSERT_EQ(error.kind(), ErrorKind::Memory) << error.what();
    }
    ASSERT_EQ(stats().allocated_bytes, before);
  }
  EXPECT_GT(failures, 20);
}

TEST_F(SimMemory, UnsetMemoryIsNaNAndAWritePastTheEndIsCaught) {
  (void)ones({2});
  EXPECT_THAT(empty({2}), HasValues({kNaN, kNaN}));
  controls.overruns = true;
  EXPECT_FAILS(ones({2}), Device, "ones wrote outside a buffer");
}

}  // namespace
}  // namespace wick
