#pragma once

#include <wick/data.hpp>

#include "base/sizes.hpp"

namespace wick::data {

/// The data set's size. A negative one is an error.
int64_t size_of(const Dataset& dataset);

/// Throws unless each index is in [0, size).
void check_indices(std::span<const int64_t> indices, int64_t size);

/// Lists each index of a data set once, in order or shuffled.
std::vector<int64_t> all_indices(const Dataset& dataset, bool shuffle,
                                 const std::optional<Generator>& generator);

}  // namespace wick::data
