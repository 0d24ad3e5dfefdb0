#include "train/split.hpp"

#include <wick/ops/random.hpp>

#include <algorithm>
#include <cmath>

namespace wick::cli {

Split split_examples(const std::vector<std::int64_t>& examples,
                     const std::vector<std::int64_t>& classes, double share) {
  // A larger test set would slow each epoch without making the scores more reliable.
  constexpr double kMaxHeldOut = 100'000;
  share = std::min(share, kMaxHeldOut / static_cast<double>(examples.size()));

  std::vector<std::int64_t> quotas(std::ranges::max(classes) + 1);
  for (const std::int64_t example : examples) ++quotas[classes[example]];
  // The rounding error of one class's quota carries over to the next.
  double owed = 0;
  for (std::int64_t& quota : quotas) {
    owed += share * static_cast<double>(quota);
    quota = std::max<std::int64_t>(std::min<std::int64_t>(std::llround(owed), quota - 1), 0);
    owed = std::min(owed - static_cast<double>(quota), 0.5);
  }

  std::vector<bool> held(examples.size());
  for (const std::int64_t i : randperm(std::ssize(examples)).to_vector<std::int64_t>())
    held[i] = quotas[classes[examples[i]]]-- > 0;
  Split split;
  for (std::size_t i = 0; i < examples.size(); ++i)
    (held[i] ? split.held_out : split.kept).push_back(examples[i]);
  return split;
}

}  // namespace wick::cli
