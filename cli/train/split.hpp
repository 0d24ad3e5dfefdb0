#pragma once

#include <cstdint>
#include <vector>

namespace wick::cli {

struct Split {
  std::vector<std::int64_t> kept;
  std::vector<std::int64_t> held_out;
};

/// Makes a random stratified split, which leaves each class at least one training example.
/// `classes[example]` is a class index from 0. Both parts keep the order of `examples`.
Split split_examples(const std::vector<std::int64_t>& examples,
                     const std::vector<std::int64_t>& classes, double share);

}  // namespace wick::cli
