#include <algorithm>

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

TEST(DataLoader, RefusesWhatCannotBeBatched) {
  EXPECT_FAILS(data::TensorDataset({ones({2}), ones({3})}), Shape,
               "[2] and [3] do not have the same number of rows");
  EXPECT_FAILS(data::DataLoader(Noisy(), {.batch_size = 0}), Value, "batch_size must be positive");
}

}  // namespace
}  // namespace wick
