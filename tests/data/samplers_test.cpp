#include "support/testing.hpp"

namespace wick {
namespace {

// The tolerances are four standard deviations of a sample proportion near one half.

TEST(WeightedRandomSampler, DrawsInProportionEvenAtTheEndsOfTheRange) {
  for (const double scale : {1.0, 4e307, 5e-324}) {
    const std::vector<double> weights{0, 3 * scale, 0, scale, 4 * scale, 0};
    std::vector<double> shares(6);
    for (const int64_t index :
         data::WeightedRandomSampler(tensor(weights), 10000).draw(Generator(1)))
      shares.at(index) += 1e-4;
    EXPECT_THAT(tensor(shares), HasValues({0, 0.375, 0, 0.125, 0.5, 0}, 0.02));
    EXPECT_EQ(shares[0] + shares[2] + shares[5], 0);
  }
}

TEST(WeightedRandomSampler, WithoutReplacementDrawsFromWhatIsLeft) {
  const data::WeightedRandomSampler sampler(tensor({1, 0, 1, 2}), 2, {.replacement = false});
  const Generator generator(1);
  std::vector<double> second(4);
  for (int i = 0; i < 2500; ++i) {
    const std::vector<int64_t> pair = sampler.draw(generator);
    ASSERT_NE(pair[0], pair[1]);
    second.at(pair[1]) += 4e-4;
  }
  // The last comes second with 1/2 * 2/3, and each other with 1/2 * 1/2 + 1/4 * 1/3.
  EXPECT_THAT(tensor(second), HasValues({1.0 / 3, 0, 1.0 / 3, 1.0 / 3}, 0.04));
}

TEST(Sampler, GivesALoaderItsLengthAndEachEpochsOrder) {
  data::DataLoader loader(data::TensorDataset({arange(3)}),
                          {.batch_size = 40,
                           .sampler = data::WeightedRandomSampler(tensor({1, 0, 1}), 100),
                           .drop_last = true});
  EXPECT_EQ(loader.size(), 2);
  const Tensor first = (*loader.begin())[0];
  EXPECT_FALSE(any(first == 1).item<bool>());
  EXPECT_FALSE(equal(first, (*loader.begin())[0]));
  loader.set_epoch(0);
  EXPECT_THAT((*loader.begin())[0], IsNear(first));
}

TEST(Sampler, RefusesWhatCannotBeDrawn) {
  using Weighted = data::WeightedRandomSampler;
  EXPECT_FAILS(Weighted(tensor({1.0, kNaN}), 1), Value, "weight 1 is nan");
  EXPECT_FAILS(Weighted(zeros({2}), 1), Value, "no weight is positive");
  EXPECT_FAILS(Weighted(ones({2, 2}), 1), Shape, "must be 1-d");
  EXPECT_FAILS(Weighted(tensor({1, 0}), 2, {false}), Value, "as many positive weights, not 1");

  const data::TensorDataset rows({arange(3)});
  const data::Sampler beyond(1, [](const Generator&) { return std::vector<int64_t>{3}; });
  const data::Sampler short_of(2, [](const Generator&) { return std::vector<int64_t>{0}; });
  EXPECT_FAILS(data::DataLoader(rows, {.sampler = beyond}).begin(), Index, "no example 3 among 3");
  EXPECT_FAILS(data::DataLoader(rows, {.sampler = short_of}).begin(), Value, "gave 1 indices");
  EXPECT_FAILS(data::DataLoader(rows, {.shuffle = true, .sampler = beyond}), Value,
               "shuffle cannot");
}

}  // namespace
}  // namespace wick
