// Reads a file's tensors a few rows at a time, so that none need be wholly in memory.
#pragma once

#include <wick/tensor.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace wick::files {

struct LazyTensor {
  std::string name;
  DType dtype;
  Shape shape;
  /// Reads rows of the first dimension, to the CPU. A scalar counts as one row.
  std::function<Tensor(std::int64_t first, std::int64_t count)> rows;
  /// A read should start at a multiple of this. It is all the rows if any read takes them all.
  std::int64_t granule = 1;
};

/// Throws if weights are among what a load passed over. A model has optional parts, such as a head
/// that may be tied, so it would not always notice that one is missing.
void refuse_skipped_weights(const std::string& source,
                            const std::map<std::string, std::string>& skipped);

/// Opens a model's weights, in any file that `load` reads. It also refuses skipped weights.
std::vector<LazyTensor> open_tensors(const std::string& path);

}  // namespace wick::files
