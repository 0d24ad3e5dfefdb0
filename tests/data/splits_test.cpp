#include "support/testing.hpp"

namespace wick {
namespace {

using testing::UnorderedElementsAre;

data::TensorDataset rows(int64_t count) { return data::TensorDataset({10 * arange(count)}); }

std::vector<int64_t> sizes_of(const std::vector<data::Subset>& subsets) {
  std::vector<int64_t> sizes;
  for (const data::Subset& subset : subsets) sizes.push_back(subset.size());
  return sizes;
}

TEST(RandomSplit, DealsEachExampleOnceAsTheGeneratorSays) {
  const auto split = [](int seed) {
    return data::random_split(rows(7), {5, 0, 2}, {Generator(seed)});
  };
  const std::vector<data::Subset> parts = split(1);
  EXPECT_THAT(sizes_of(parts), ElementsAre(5, 0, 2));
  std::vector<int64_t> all = parts[0].indices();
  all.insert(all.end(), parts[2].indices().begin(), parts[2].indices().end());
  EXPECT_THAT(all, UnorderedElementsAre(0, 1, 2, 3, 4, 5, 6));
  EXPECT_EQ(split(1)[0].indices(), parts[0].indices());
  EXPECT_NE(split(2)[0].indices(), parts[0].indices());
  EXPECT_EQ(parts[2].get(1, Generator(0))[0].item<int64_t>(), 10 * all[6]);
}

TEST(RandomSplit, TheFirstFractionsTakeWhatIsLeftOver) {
  EXPECT_THAT(sizes_of(data::random_split(rows(11), {0.25, 0.25, 0.5})), ElementsAre(3, 3, 5));
  EXPECT_THAT(sizes_of(data::random_split(rows(10), {0.7, 0.2, 0.1})), ElementsAre(7, 2, 1));
}

TEST(KFold, ValidatesOnEachExampleOnceAndTrainsOnTheRest) {
  const std::vector<data::Fold> folds = data::k_fold(rows(7), 3);
  ASSERT_EQ(folds.size(), 3);
  EXPECT_THAT(folds[0].validation.indices(), ElementsAre(0, 1, 2));
  EXPECT_THAT(folds[1].validation.indices(), ElementsAre(3, 4));
  EXPECT_THAT(folds[1].train.indices(), ElementsAre(0, 1, 2, 5, 6));

  const std::vector<data::Fold> halves = data::k_fold(rows(20), 2, {true, Generator(1)});
  EXPECT_EQ(halves[0].train.indices(), halves[1].validation.indices());
  EXPECT_FALSE(std::ranges::is_sorted(halves[0].train.indices()));
}

TEST(Subset, RefusesWhatDoesNotAddUp) {
  EXPECT_FAILS(data::Subset(rows(3), {0, 3}), Index, "Subset: there is no example 3 among 3");
  EXPECT_FAILS(data::Subset(rows(3), {2}).get(1, Generator(0)), Index, "no example 1 among 1");
  EXPECT_FAILS(data::random_split(rows(3), {1, 1}), Value, "add up to 2, but there are 3 examples");
  EXPECT_FAILS(data::random_split(rows(3), {-1, 4}), Value, "a length must be from 0 to 3");
  EXPECT_FAILS(data::random_split(rows(3), {0.5, 0.25}), Value, "add up to 0.75, not to 1");
  EXPECT_FAILS(data::random_split(rows(3), {kNaN}), Value, "a fraction must be from 0 to 1");
  EXPECT_FAILS(data::k_fold(rows(3), 4), Value, "n_splits must be from 2");
}

}  // namespace
}  // namespace wick
