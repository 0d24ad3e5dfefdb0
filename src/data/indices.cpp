#include "data/indices.hpp"

#include "ops/op.hpp"

namespace wick::data {

int64_t size_of(const Dataset& dataset) {
  const int64_t size = dataset.size();
  if (size < 0) fail(ErrorKind::Value, "the data set gives its size as {}", size);
  return size;
}

void check_indices(std::span<const int64_t> indices, int64_t size) {
  for (const int64_t index : indices) {
    if (index < 0 || index >= size)
      fail(ErrorKind::Index, "there is no example {} among {}", index, size);
  }
}

std::vector<int64_t> all_indices(const Dataset& dataset, bool shuffle,
                                 const std::optional<Generator>& generator) {
  const int64_t size = size_of(dataset);
  const DefaultDevice on_host(Device::cpu());
  return (shuffle ? randperm(size, {generator}) : arange(size)).to_vector<int64_t>();
}

}  // namespace wick::data
