#include <algorithm>
#include <thread>

#include "support/testing.hpp"

namespace wick {
namespace {

class Noisy : public data::Dataset {
 public:
  [[nodiscard]] int64_t size() const override { return 50; }
  [[nodiscard]] data::Batch get(int64_t index, const Generator& generator) const override {
    return {tensor(index), rand({}, {generator})};
  }
};

Tensor epoch_of(data::DataLoader& loader, std::size_t field) {
  std::vector<Tensor> pieces;
  for (const data::Batch& batch : loader) pieces.push_back(batch[field]);
  return cat(pieces);
}

TEST(DataLoader, KeepsFieldsTogetherAndVisitsEachRowOnce) {
  const Tensor rows = arange(50);
  data::DataLoader loader(data::TensorDataset({rows, stack({rows, -rows}, 1)}),
                          {.batch_size = 8, .shuffle = true});
  EXPECT_EQ(loader.size(), 7);
  for (const data::Batch& batch : loader) EXPECT_THAT(batch[1].select(1, 1), IsNear(-batch[0]));
  std::vector<int64_t> order = epoch_of(loader, 0).to_vector<int64_t>();
  EXPECT_NE(order, epoch_of(loader, 0).to_vector<int64_t>());
  std::ranges::sort(order);
  EXPECT_EQ(order, rows.to_vector<int64_t>());

  data::DataLoader plain(data::TensorDataset({rows}), {.batch_size = 8, .drop_last = true});
  EXPECT_THAT(epoch_of(plain, 0), IsNear(arange(48)));
}

TEST(DataLoader, OrderAndAugmentationFollowFromSeedEpochAndIndex) {
  data::DataLoader shuffled(Noisy(), {.batch_size = 7, .shuffle = true, .generator = Generator(5)});
  data::DataLoader ordered(Noisy(), {.batch_size = 50, .generator = Generator(5)});
  const Tensor first_noise = epoch_of(ordered, 1);
  const Tensor second_noise = epoch_of(ordered, 1);
  EXPECT_FALSE(any(first_noise == second_noise).item<bool>());
  shuffled.set_epoch(1);
  const Tensor order = epoch_of(shuffled, 0);
  shuffled.set_epoch(1);
  EXPECT_THAT(epoch_of(shuffled, 1), IsNear(second_noise.index_select(0, order)));
}

TEST(DataLoader, ASubsetKeepsEachExamplesAugmentation) {
  data::DataLoader whole(Noisy(), {.batch_size = 50, .generator = Generator(5)});
  const Tensor expected = epoch_of(whole, 1).index_select(0, tensor({40, 7}));
  const data::Subset subset(data::Subset(Noisy(), {7, 8, 40}), {2, 0});
  data::DataLoader stacked(subset, {.generator = Generator(5)});
  data::DataLoader collated(subset,
                            {.collate_fn = data::default_collate, .generator = Generator(5)});
  EXPECT_THAT(epoch_of(stacked, 1), IsNear(expected));
  EXPECT_THAT(epoch_of(collated, 1), IsNear(expected));
}

TEST(DataLoader, ACollationGetsTheExamplesUnstacked) {
  const auto join = [](const std::vector<data::Batch>& examples) {
    std::vector<Tensor> pieces;
    for (const data::Batch& example : examples)
      pieces.push_back(arange(example[0].item<int64_t>()));
    return data::Batch{cat(pieces)};
  };
  data::DataLoader loader(data::TensorDataset({tensor({1, 3, 2})}),
                          {.batch_size = 2, .collate_fn = join});
  EXPECT_THAT((*loader.begin())[0], HasValues({0, 0, 1, 2}));
  EXPECT_FAILS(data::default_collate({{ones({2})}, {}}), Value, "one example has 1 fields");
}

TEST(DataLoader, WorkersChangeNoBatch) {
  const auto two_epochs = [](int64_t workers) {
    data::DataLoader loader(
        Noisy(),
        {.batch_size = 3, .shuffle = true, .num_workers = workers, .generator = Generator(5)});
    return cat({epoch_of(loader, 0), epoch_of(loader, 1)});
  };
  const Tensor expected = two_epochs(0);
  for (const int64_t workers : {1, 4, 30}) {
    const Tensor loaded = two_epochs(workers);
    EXPECT_EQ(loaded.device(), test_device());
    EXPECT_THAT(loaded, IsNear(expected));
  }
}

/// Calls a function for each example.
class Watched : public data::Dataset {
 public:
  explicit Watched(std::function<void(int64_t)> watch) : watch_(std::move(watch)) {}

  [[nodiscard]] int64_t size() const override { return 50; }
  [[nodiscard]] data::Batch get(int64_t index, const Generator& /*generator*/) const override {
    watch_(index);
    return {tensor(index)};
  }

 private:
  std::function<void(int64_t)> watch_;
};

TEST(DataLoader, WorkersRunAheadButOnlySoFar) {
  std::atomic<int> made = 0;
  data::DataLoader loader(Watched([&](int64_t) { ++made; }),
                          {.num_workers = 2, .prefetch_factor = 3});
  const auto pass = loader.begin();
  while (made < 7) std::this_thread::yield();
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_THAT((*pass)[0], IsNear((*pass)[0]));
  EXPECT_EQ(made, 7);
}

TEST(DataLoader, AWorkersErrorComesInItsTurnAndCanBeRetried) {
  std::atomic<bool> broken = true;
  const Watched flaky([&](int64_t index) {
    if (index == 2 && broken.exchange(false)) throw Error(ErrorKind::Io, "no such picture");
  });
  data::DataLoader loader(flaky, {.num_workers = 3});
  auto pass = loader.begin();
  EXPECT_THAT((*pass)[0], HasValues({0}));
  EXPECT_THAT((*++pass)[0], HasValues({1}));
  EXPECT_FAILS(*++pass, Io, "no such picture");
  EXPECT_THAT((*pass)[0], HasValues({2}));
  EXPECT_THAT((*++pass)[0], HasValues({3}));
}

TEST(DataLoader, AWaitCanBeCancelledAndAnAbandonedEpochStopsItsWorkers) {
  std::atomic<int> inside = 0;
  std::atomic<bool> cancelled = false;
  const Watched endless([&](int64_t) {
    const std::shared_ptr<void> leaves(nullptr, [&](void*) { --inside; });
    if (++inside == 2) cancelled = true;
    while (true) (void)ones({1}, {.device = Device::cpu()});
  });
  {
    std::optional<data::DataLoader> loader(std::in_place, endless,
                                           data::DataLoaderOptions{.num_workers = 2});
    const auto pass = loader->begin();
    loader.reset();
    const CancelWhen guard(cancelled);
    EXPECT_FAILS(*pass, Cancelled, "cancelled");
  }
  EXPECT_EQ(inside, 0);
}

TEST(DataLoader, RefusesWhatCannotBeBatched) {
  EXPECT_FAILS(data::TensorDataset({ones({2}), ones({3})}), Shape,
               "[2] and [3] do not have the same number of rows");
  EXPECT_FAILS(data::DataLoader(Noisy(), {.batch_size = 0}), Value, "batch_size must be positive");
  EXPECT_FAILS(data::DataLoader(Noisy(), {.num_workers = -1}), Value, "num_workers must be from 0");
  EXPECT_FAILS(data::DataLoader(Noisy(), {.prefetch_factor = 0}), Value, "must be positive");
  EXPECT_FAILS(data::DataLoader(std::shared_ptr<Noisy>()), Value, "the data set is null");
}

}  // namespace
}  // namespace wick
