// Draws the cases of property tests without RapidCheck, which would have to be cross-built. A case
// that fails is not shrunk.
#include <random>
#include <stdexcept>

#include "support/property.hpp"

namespace wick {
namespace {

constexpr int kCases = 200;

std::mt19937_64 engine;

}  // namespace

void for_all(const std::function<void()>& body) {
  for (int number = 0; number < kCases; ++number) {
    engine.seed(number);
    manual_seed(pick(0, 1 << 20));
    ASSERT_NO_THROW(body()) << "in case " << number;
  }
}

int64_t pick(int64_t least, int64_t most) {
  return std::uniform_int_distribution(least, most)(engine);
}

void require(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what);
}

}  // namespace wick
