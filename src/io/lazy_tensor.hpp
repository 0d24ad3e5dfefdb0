// Reads a file's tensors a few rows at a time, so that none need be wholly in memory.
#pragma once

#include <wick/tensor.hpp>

#include <cstdint>
#include <functional>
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

/// Opens any file that `load` reads, and refuses what that refuses.
std::vector<LazyTensor> open_tensors(const std::string& path);

}  // namespace wick::files
