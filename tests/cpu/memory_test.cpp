#include "cpu/allocator.hpp"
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
