// T5's relative position bias, which MPNet has too.
#pragma once

#include <cstdint>

#include "models/transformer/spec.hpp"

namespace wick::models {

/// The bucket for a key that comes `offset` tokens after its query. Near keys have a bucket each,
/// and far ones share buckets that widen logarithmically.
std::int64_t relative_bucket(const RelativeBiasSpec& spec, bool causal, std::int64_t offset);

/// Looks up the bias, [1, heads, queries, keys], in a `table` of [buckets, heads]. The queries are
/// the last of the keys.
Tensor relative_bias(const RelativeBiasSpec& spec, bool causal, const Tensor& table,
                     std::int64_t queries, std::int64_t keys);

}  // namespace wick::models
