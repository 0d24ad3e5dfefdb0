#include "models/transformer/relative_bias.hpp"

#include <wick/from_values.hpp>
#include <wick/ops.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

#include "models/transformer/precision.hpp"

namespace wick::models {

using std::int64_t;

int64_t relative_bucket(const RelativeBiasSpec& spec, bool causal, int64_t offset) {
  const int64_t buckets = causal ? spec.buckets : spec.buckets / 2;
  const int64_t first = !causal && offset > 0 ? buckets : 0;
  const int64_t distance = causal ? std::max<int64_t>(-offset, 0) : std::abs(offset);
  const int64_t exact = buckets / 2;
  if (distance < exact) return first + distance;
  // This rounds to float32 where transformers does, which decides the buckets' edges.
  const auto log_ratio = [&](int64_t n) {
    return static_cast<float>(std::log(static_cast<double>(n) / static_cast<double>(exact)));
  };
  const float share = log_ratio(distance) / log_ratio(spec.max_distance);
  const auto steps = static_cast<int64_t>(share * static_cast<float>(buckets - exact));
  return first + std::min(exact + steps, buckets - 1);
}

Tensor relative_bias(const RelativeBiasSpec& spec, bool causal, const Tensor& table,
                     int64_t queries, int64_t keys) {
  std::vector<int64_t> buckets(queries + keys - 1);
  for (int64_t i = 0; i < std::ssize(buckets); ++i)
    buckets[i] = relative_bucket(spec, causal, i - (keys - 1));
  const Tensor by_offset =
      at_least_float32(table).t().index_select(1, tensor(buckets, {.device = table.device()}));
  // Each query's row is a window of those offsets, and the last query's comes first.
  return flip(unfold(by_offset, 1, keys, 1), 1).unsqueeze(0);
}

}  // namespace wick::models
