#pragma once

#include <wick/data.hpp>

#include <atomic>

#include "base/sizes.hpp"

namespace wick::detail {

struct EpochProgress {
  /// The number of batches that the iterator has handed out.
  std::atomic<int64_t> given = 0;
  std::atomic<bool> ended = false;
};

/// The batches of one epoch, by number. Its workers, if it has any, prefetch the next few.
class Epoch : Pinned {
 public:
  using Load = std::function<data::Batch(int64_t)>;

  /// The workers inherit this thread's grad mode, autocast and default device.
  Epoch(Load load, int64_t first, int64_t batches, const data::DataLoaderOptions& options);
  /// Cancels the workers' ops, and waits until all of them have returned from `load`.
  ~Epoch();

  /// Returns a batch, and drops earlier ones. If no worker will load it, this thread does.
  data::Batch get(int64_t number);

 private:
  class Prefetch;

  Load load_;
  std::shared_ptr<Prefetch> prefetch_;
};

}  // namespace wick::detail
