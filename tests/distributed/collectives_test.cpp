#include <csignal>
#include <iostream>
#include <thread>

#include "distributed/launcher.hpp"
#include "support/testing.hpp"

namespace wick::distributed {
namespace {

/// What a rank has: small integers of both signs, in a view with gaps.
Tensor values_of(int64_t rank, DType dtype) {
  const Tensor all = (arange(24 * get_world_size()) * (rank + 2) % 5 - 1).view({-1, 4, 3});
  return all.to(dtype).transpose(1, 2).narrow(2, 1, 2);
}

Tensor stacked(DType dtype) {
  std::vector<Tensor> each;
  for (int64_t rank = 0; rank < get_world_size(); ++rank) each.push_back(values_of(rank, dtype));
  return stack(each);
}

constexpr std::array kDTypes{DType::Bool,     DType::UInt8,   DType::Int16,  DType::Int64,
                             DType::BFloat16, DType::Float32, DType::Float64};

TEST(Collectives, ReduceAsTheOpsOfOneProcessDo) {
  for (const DType dtype : kDTypes) {
    const Tensor all = stacked(dtype);
    for (const auto& [op, wide] :
         {std::pair{ReduceOp::Sum, all.sum(0)}, std::pair{ReduceOp::Product, all.prod(0)},
          std::pair{ReduceOp::Min, all.amin(0)}, std::pair{ReduceOp::Max, all.amax(0)}}) {
      const Tensor expected = wide.to(dtype);
      const Tensor x = values_of(get_rank(), dtype);
      EXPECT_THAT(reduce_scatter(x, op), IsNear(expected.narrow(0, 2 * get_rank(), 2))) << dtype;
      all_reduce(x, op);
      EXPECT_THAT(x, IsNear(expected)) << dtype;
    }
  }
  const Tensor x = values_of(get_rank(), DType::Float32);
  const Tensor z = complex(x, -x).requires_grad_();
  all_reduce(z, ReduceOp::Avg);
  EXPECT_THAT(-imag(z), IsNear(stacked(DType::Float32).mean(0), 1e-6));
}

TEST(Collectives, GatherAndBroadcastKeepEachValue) {
  for (const DType dtype : kDTypes) {
    const Tensor x = values_of(get_rank(), dtype);
    EXPECT_THAT(all_gather(x), IsNear(stacked(dtype)));
    EXPECT_EQ(all_gather(x).device(), test_device());
    broadcast(x, get_world_size() - 1);
    EXPECT_THAT(x, IsNear(values_of(get_world_size() - 1, dtype)));
  }
  EXPECT_EQ(all_gather(zeros({0, 2})).shape(), Shape({get_world_size(), 0, 2}));
  all_reduce(zeros({0}));
  barrier();
}

TEST(Collectives, LargeTensorsTravelInRuns) {
  if (get_world_size() != 2 || !test_device().is_cpu()) GTEST_SKIP() << "once is enough";
  constexpr int64_t kCount = (1 << 25) + 6;
  const Tensor base = arange(kCount, {DType::Int32});
  const Tensor x = base + get_rank();
  EXPECT_TRUE(equal(all_gather(x)[1], base + 1));
  EXPECT_TRUE(equal(reduce_scatter(x), base.chunk(2)[get_rank()] * 2 + 1));
  all_reduce(x);
  EXPECT_TRUE(equal(x, base * 2 + 1));
}

TEST(Collectives, BadArgumentsAreRefused) {
  EXPECT_FAILS(all_reduce(arange(2), ReduceOp::Avg), DType,
               "all_reduce: there is no average of int64");
  EXPECT_FAILS(broadcast(ones({2}), get_world_size()), Value, "broadcast: there is no rank");
  EXPECT_FAILS(reduce_scatter(tensor(1.0)), Shape, "cannot be cut into");
  EXPECT_FAILS(all_reduce(ones({1}).expand({3})), Value, "share memory");
}

TEST(Collectives, RanksThatDisagreeAllGetAnErrorAndCanGoOn) {
  if (get_world_size() == 1) GTEST_SKIP() << "it takes two";
  const Tensor x = ones({get_rank() == 1 ? 3 : 2});
  EXPECT_FAILS(all_reduce(x), Value, "rank 1 is at all_reduce, the sum of float32 [3] on");
  EXPECT_TRUE((x == 1).all().item<bool>());
  EXPECT_FAILS(get_rank() == 0 ? destroy_process_group() : barrier(), Value,
               "rank 0 is at destroy_process_group, but rank 1 is at barrier");
  EXPECT_FAILS(init_process_group(), Value, "has joined its group already");
  EXPECT_THAT(all_gather(tensor(get_rank())), IsNear(arange(get_world_size())));
}

TEST(Collectives, ACallThatOneRankCannotMakeFailsOnAllAndKeepsThemInStep) {
  if (get_world_size() == 1) GTEST_SKIP() << "it takes two";
  const Tensor x = get_rank() == 1 ? ones({1}).expand({3}) : ones({3});
  EXPECT_FAILS(all_reduce(x), Value, "share memory");
  EXPECT_FAILS(broadcast(x), Value, "share memory");
  EXPECT_THAT(all_gather(tensor(get_rank())), IsNear(arange(get_world_size())));
}

TEST(Launcher, ARankThatSeesOneGpuTakesThatOne) {
  EXPECT_EQ(gpu_of_rank(Device::cuda(0), 3, 1), Device::cuda(0));
  EXPECT_EQ(gpu_of_rank(Device::cuda(0), 3, 4), Device::cuda(3));
  EXPECT_EQ(gpu_of_rank(Device::cuda(2), 1, 4), Device::cuda(3));
  EXPECT_FAILS(get_local_gpu(Device::cpu()), Device, "must be a CUDA device");
}

// test_ranks.py runs these on their own, and reads what comes of them.

TEST(Fate, DISABLED_ARankDies) {
  if (get_rank() == 1) (void)std::raise(SIGKILL);
  EXPECT_NO_THROW(barrier());
}

TEST(Fate, DISABLED_ARankHangs) {
  if (get_rank() == 1) std::this_thread::sleep_for(std::chrono::minutes(10));
  EXPECT_NO_THROW(barrier());
}

TEST(Fate, DISABLED_Threads) {
  std::cout << "threads " + std::to_string(get_num_threads()) + '\n';
  EXPECT_EQ(get_local_rank(), get_rank());
}

}  // namespace
}  // namespace wick::distributed
