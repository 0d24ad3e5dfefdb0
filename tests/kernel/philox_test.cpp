#include "kernel/philox.hpp"
#include "support/property.hpp"

namespace wick {
namespace {

// The known answers that the authors of Philox publish with Random123.
TEST(Philox, GivesTheKnownAnswers) {
  EXPECT_THAT(kernel::philox(0, 0, 0), ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(kernel::philox(UINT64_MAX, UINT64_MAX, UINT64_MAX),
              ElementsAre(0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd));
}

using KernelRandom = KernelTest;

TEST_F(KernelRandom, DrawsFollowTheScalarFormulasAcrossACarryOfTheCounter) {
  constexpr std::uint64_t kSeed = 0xFEDCBA9876543210;
  constexpr std::uint64_t kOffset = UINT32_MAX - 1000;
  constexpr int kCount = 50'002;
  std::vector<double> uniform;
  std::vector<double> normal;
  for (int i = 0; i < kCount; i += 2) {
    const kernel::PhiloxBlock block = kernel::philox(kSeed, kOffset + i / 4);
    const auto first = kernel::unit_draw<float>(block, i % 4, 24);
    const auto second = kernel::unit_draw<float>(block, i % 4 + 1, 24);
    const std::array<float, 2> pair = kernel::normal_pair(first, second);
    uniform.insert(uniform.end(), {first, second});
    normal.insert(normal.end(), pair.begin(), pair.end());
  }
  Generator generator(0);
  generator.set_state({kSeed, kOffset});
  EXPECT_THAT(rand({kCount}, {.generator = generator}), HasValues(uniform));
  generator.set_state({kSeed, kOffset});
  // Two roundings of the largest draws.
  EXPECT_THAT(randn({kCount}, {.generator = generator}), HasValues(normal, 1e-6));
}

}  // namespace
}  // namespace wick
