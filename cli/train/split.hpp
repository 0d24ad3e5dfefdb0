#pragma once

#include <cstdint>
#include <vector>

namespace wick::cli {

struct Split {
  std::vector<std::int64_t> kept;
  std::vector<std::int64_t> held_out;
};

/// Holds out a share of the examples at random, the same of each class, but never a class's last
/// one. `classes[example]` is a number from 0. Both parts come in order.
Split split_examples(const std::vector<std::int64_t>& examples,
                     const std::vector<std::int64_t>& classes, double share);

}  // namespace wick::cli
