// Draws the cases of property tests with RapidCheck.
#include <rapidcheck.h>

#include <cstdlib>

#include "support/property.hpp"

namespace wick {

void for_all(const std::function<void()>& body) {
  setenv("RC_PARAMS", "seed=1 max_success=200", /*replace=*/0);
  EXPECT_TRUE(rc::check([&] {
    manual_seed(pick(0, 1 << 20));
    body();
  }));
}

int64_t pick(int64_t least, int64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

void require(bool holds, const std::string& what) {
  if (!holds) RC_FAIL(what);
}

}  // namespace wick
