#pragma once

#include <wick/distributed.hpp>

namespace wick::detail {

struct DataParallelAccess {
  /// Each place where the wrapper holds one of its model's tensors.
  static std::vector<const Tensor*> places_of(const distributed::DistributedDataParallel& parallel);
};

}  // namespace wick::detail
