#include <atomic>
#include <chrono>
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

TEST_F(KernelThreads, OrdinaryOpsGiveTheSameBitsAtAnyCount) {
  const auto bits_on = [](int threads) {
    set_num_threads(threads);
    manual_seed(4);
    const Tensor x = randn({3, 24, 50, 60}, {.requires_grad = true});
    const Tensor last = x.movedim(1, -1).contiguous().movedim(-1, 1);
    const Tensor rows = x.view({-1, 100});
    const Tensor scale = randn({24}, {.requires_grad = true});
    const Tensor grid = (rand({3, 70, 70, 2}) * 2 - 1).requires_grad_();
    const Tensor index = randint(0, 50, {2160, 100});
    const Tensor lengths = full({24}, 50);
    const std::vector<Tensor> results{
        group_norm(x, 4, {scale}),
        group_norm(last, 4, {scale}),
        interpolate(last, {.size = {77, 31}, .mode = Interpolation::Bicubic}),
        grid_sample(x, grid),
        pad(x, {3, 3, 3, 3}, {PadMode::Reflect}),
        ctc_loss(x[0].transpose(0, 1).log_softmax(2), randint(1, 60, {24, 9}), lengths,
                 lengths - 41),
        embedding_bag(index, rows),
        rows.scatter_add(0, index, rows),
        x.index({x > 0}),
        x.softmax(1),
        x.cumsum(1),
        x.flatten().cumsum(0),
        vector_norm(x),
        vector_norm(x, 2, {0, 2}),
        logsumexp(rows, 0),
        (x / 1000 + 1).prod(),
        mse_loss(x, x.flip(3)),
        x * scale.view({-1, 1, 1}),
        conv2d(x, randn({24, 1, 5, 5}) * scale.view({-1, 1, 1, 1}), {.padding = 2, .groups = 24}),
        conv3d(x.unsqueeze(0), randn({4, 3, 3, 3, 3})),
        scaled_dot_product_attention(x, x, x, {.dropout_p = 0.3})};
    std::vector<std::string> bits;
    for (const Tensor& y : results) {
      const GradOptions options{
          .grad_outputs = {randn_like(y)}, .retain_graph = true, .allow_unused = true};
      bits.push_back(bits_of(y));
      for (const Tensor& gradient : grad(y, {x, scale, grid}, options))
        bits.back() += gradient.defined() ? bits_of(gradient) : "";
    }
    return bits;
  };
  const std::vector<std::string> serial = bits_on(1);
  for (const int threads : {2, 7}) {
    const std::vector<std::string> bits = bits_on(threads);
    for (std::size_t i = 0; i < bits.size(); ++i)
      EXPECT_TRUE(bits[i] == serial[i]) << "op " << i << " on " << threads << " threads";
  }
}

TEST_F(Pool, ASecondCallerGetsTheIdleWorkers) {
  set_num_threads(4);
  // No chunk ends until four have begun, so each caller needs a worker beside its own thread.
  std::atomic<int> begun = 0;
  std::atomic<bool> gave_up = false;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  const auto call = [&] {
    cpu::parallel_for(2, 1, [&](int64_t /*begin*/, int64_t /*end*/) {
      for (++begun; begun < 4 && !gave_up; std::this_thread::yield())
        gave_up = gave_up || std::chrono::steady_clock::now() > deadline;
    });
  };
  std::jthread first(call);
  while (begun < 2 && !gave_up) std::this_thread::yield();
  call();
  first.join();
  EXPECT_FALSE(gave_up);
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
