#pragma once

#include <wick/data.hpp>

#include <atomic>

#include "base/sizes.hpp"

namespace wick::detail {

struct EpochProgress {
  /// The batches that have been given out.
  std::atomic<int64_t> given = 0;
  std::atomic<bool> ended = false;
};

/// The batches of one pass, by number. Its workers, if it has any, make the next few ahead.
class Epoch : Pinned {
 public:
  using Load = std::function<data::Batch(int64_t)>;

  /// The workers take on this thread's grad mode, autocast and default device.
  Epoch(Load load, int64_t first, int64_t batches, const data::DataLoaderOptions& options);
  /// Cancels the workers' ops, and waits until none of them is left in `load`.
  ~Epoch();

  /// Earlier batches are dropped. One that no worker has or will make is made on this thread.
  data::Batch get(int64_t number);

 private:
  class Prefetch;

  Load load_;
  std::shared_ptr<Prefetch> prefetch_;
};

}  // namespace wick::detail
