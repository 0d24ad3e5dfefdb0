#include "kernel/philox.hpp"
#include "support/testing.hpp"

namespace wick {
namespace {

// The known answers that the authors of Philox publish with Random123.
TEST(Philox, GivesTheKnownAnswers) {
  EXPECT_THAT(kernel::philox(0, 0, 0), ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(kernel::philox(UINT64_MAX, UINT64_MAX, UINT64_MAX),
              ElementsAre(0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd));
}

}  // namespace
}  // namespace wick
