#include "support/testing.hpp"

namespace wick {
namespace {

using data::DataLoader;

DataLoader loader_for(int64_t rank, int64_t world_size) {
  return DataLoader(data::TensorDataset({arange(11), ones({11, 2})}), {.batch_size = 5,
                                                                       .shuffle = true,
                                                                       .generator = Generator(3),
                                                                       .rank = rank,
                                                                       .world_size = world_size});
}

std::vector<data::Batch> epoch_of_rank(DataLoader& loader) {
  std::vector<data::Batch> batches;
  for (const data::Batch& batch : loader) batches.push_back(batch);
  return batches;
}

TEST(LoaderShares, MakeUpEachBatchOfOneProcess) {
  DataLoader alone = loader_for(0, 1);
  const std::vector<data::Batch> whole = epoch_of_rank(alone);
  std::vector<std::vector<Tensor>> shares(3);
  std::vector<int64_t> sizes;
  for (int64_t rank = 0; rank < 3; ++rank) {
    DataLoader loader = loader_for(rank, 3);
    for (std::size_t i = 0; const data::Batch& batch : epoch_of_rank(loader)) {
      shares.at(i++).push_back(batch[0]);
      sizes.push_back(batch[0].size(0));
      EXPECT_EQ(batch[1].shape(), Shape({sizes.back(), 2}));
    }
  }
  EXPECT_THAT(sizes, ElementsAre(2, 2, 1, 2, 2, 0, 1, 1, 0));
  for (std::size_t i = 0; i < whole.size(); ++i) EXPECT_THAT(cat(shares[i]), IsNear(whole[i][0]));
  EXPECT_FAILS(loader_for(3, 3), Value, "there is no rank 3 in a world_size of 3");
}

TEST(LoaderShares, APositionHoldsOnAnotherNumberOfRanksAndThroughSetEpoch) {
  DataLoader alone = loader_for(0, 1);
  const std::vector<data::Batch> whole = epoch_of_rank(alone);
  DataLoader before = loader_for(1, 2);
  (void)*before.begin();
  alone.load_state_dict(before.state_dict());
  alone.set_epoch(0);
  const std::vector<data::Batch> rest = epoch_of_rank(alone);
  ASSERT_EQ(rest.size(), 2);
  EXPECT_THAT(rest[0][0], IsNear(whole[1][0]));
  EXPECT_EQ(epoch_of_rank(alone).size(), 3);

  alone.load_state_dict(before.state_dict());
  alone.set_epoch(4);
  EXPECT_EQ(epoch_of_rank(alone).size(), 3);
}

}  // namespace
}  // namespace wick
