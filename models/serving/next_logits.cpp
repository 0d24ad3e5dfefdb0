#include "models/serving/next_logits.hpp"

#include <wick/from_values.hpp>
#include <wick/ops.hpp>

#include <algorithm>
#include <vector>

namespace wick::models {

using std::int64_t;

Tensor next_logits(const CausalLM& model, std::span<const int64_t> ids, int64_t rows,
                   KeyValueCache& cache) {
  const int64_t length = std::ssize(ids) / rows;
  // A long prompt is prefilled in chunks, which bounds the memory of its activations.
  int64_t chunk = 2048;
  // If an error came between the last forward and the sampling, the last token must run again.
  if (cache.length() == length) cache.crop(length - 1);
  if (const std::optional<int64_t> limit = model.rescaled_after();
      limit && length > *limit && cache.length() <= *limit) {
    // Every position must be encoded as the whole length asks, so they all run in one pass.
    cache.crop(0);
    chunk = length;
  }
  Tensor logits;
  while (cache.length() < length) {
    const int64_t count = std::min(chunk, length - cache.length());
    std::vector<int64_t> fresh;
    for (int64_t row = 0; row < rows; ++row) {
      const std::span part = ids.subspan(row * length + cache.length(), count);
      fresh.insert(fresh.end(), part.begin(), part.end());
    }
    logits = model(tensor(fresh, {.device = model.device()}).view({rows, count}),
                   {.cache = &cache, .logits_to_keep = 1});
  }
  return logits.squeeze(1);
}

}  // namespace wick::models
