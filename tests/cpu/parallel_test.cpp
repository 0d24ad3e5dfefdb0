#include <atomic>
#include <thread>

#include "cpu/parallel.hpp"
#include "small_training.hpp"

namespace wick::pool_tests {
namespace {

TEST_F(KernelThreads, ResultsAreTheSameBitsAtAnyCount) {
  const auto bits_on = [](int threads) {
    set_num_threads(threads);
    manual_seed(3);
    Training training;
    training.step();
    training.step();
    std::string bits = bits_of(training.model(training.x.narrow(0, 0, 1)));
    for (const auto& entry : training.model.state_dict()) bits += bits_of(entry.second);
    const Tensor x = randn({700, 900});
    for (const Tensor& y :
         {x.sum(), x.sum(0), x.sum(1), x.matmul(x.t()), x.softmax(0), x.matmul(x[0])})
      bits += bits_of(y);
    const Tensor tokens = randn({2, 3, 300, 20}, {.requires_grad = true});
    const Tensor scales = randn({20}, {.requires_grad = true});
    const Tensor normal = layer_norm(tokens, 20, {scales});
    const Tensor attended =
        scaled_dot_product_attention(normal, tokens, normal, {.is_causal = true});
    for (const Tensor& y : grad(attended.cumsum(2).sum(), {tokens, scales})) bits += bits_of(y);
    return bits;
  };
  const std::string serial = bits_on(1);
  for (const int threads : {2, 3, 7, 64})
    EXPECT_TRUE(bits_on(threads) == serial) << threads << " threads";
}

TEST_F(Pool, VisitsEachIndexOnceEvenWhenNested) {
  set_num_threads(5);
  std::vector<std::atomic<int>> visits(1000);
  cpu::parallel_for(100, 1, [&](int64_t begin, int64_t end) {
    cpu::parallel_for(10 * (end - begin), 1, [&](int64_t first, int64_t last) {
      for (int64_t i = first; i < last; ++i) ++visits[10 * begin + i];
    });
  });
  for (const std::atomic<int>& count : visits) ASSERT_EQ(count, 1);
}

TEST_F(Pool, HandsAWorkersErrorToTheCallerAndCarriesOn) {
  set_num_threads(4);
  const Tensor index = zeros({200'000}, {DType::Int64});
  index[-1].fill_(9);
  EXPECT_FAILS(gather(ones({3}), 0, index), Index, "gather: index 9 is out of range");
  EXPECT_THAT(ones({200'000}).sum(), HasValues({200'000}));
}

TEST_F(Pool, ManyCallersShareOneModel) {
  nn::Sequential model = network();
  model.eval();
  model.requires_grad_(false);
  const Tensor x = randn({6, 3, 24, 24});
  const std::string expected = bits_of(model(x));
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> callers(16);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int i = 0; i < 10; ++i) wrong += bits_of(model(x)) == expected ? 0 : 1;
    });
  }
  callers.clear();
  EXPECT_EQ(wrong, 0);
}

TEST_F(Pool, LimitsAndCancellationBelongToTheCallingThread) {
  set_num_threads(4);
  std::atomic<bool> stop = false;
  const std::atomic<bool> never = false;
  const Tensor x = ones({2});
  {
    const ThreadLimit limit(2);
    const CancelWhen outer(stop);
    const CancelWhen inner(never);
    EXPECT_EQ(cpu::available_threads(), 2);
    stop = true;
    EXPECT_FAILS(x.add_(1), Cancelled, "add_: the work was cancelled");
    std::jthread([&] {
      EXPECT_EQ(cpu::available_threads(), 4);
      EXPECT_THAT(x + 1, HasValues({2, 2}));
    }).join();
  }
  EXPECT_EQ(cpu::available_threads(), 4);
  EXPECT_THAT(x, HasValues({1, 1}));
  EXPECT_FAILS(set_num_threads(0), Value, "from 1 to 1024, not 0");
}

}  // namespace
}  // namespace wick::pool_tests
