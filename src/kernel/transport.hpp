// The interface for collective communication between processes, which MPI and NCCL implement. The
// library and the plug-ins both use it, but only plugin_table.h passes between them.
#pragma once

#include <wick/api.hpp>
#include <wick/dtype.hpp>

#include <functional>
#include <span>

#include "base/sizes.hpp"
#include "kernel/plugin_table.h"

namespace wick::kernel {

enum class Combination : std::uint8_t { Sum, Product, Min, Max };

/// Each call blocks until its result is ready, and throws an `Error` if it fails. A single thread
/// makes all the calls. Reductions take int32, int64, float32 and float64.
class Transport : detail::Pinned {
 public:
  virtual ~Transport() = default;

  virtual void all_reduce(void* data, int64_t count, DType dtype, Combination how) = 0;
  /// `count` is the number of elements that each rank receives.
  virtual void reduce_scatter(void* to, const void* from, int64_t count, DType dtype,
                              Combination how) = 0;
  virtual void broadcast(void* data, int64_t bytes, int root) = 0;
  virtual void all_gather(void* to, const void* from, int64_t bytes) = 0;
};

/// A description of the next collective. The ranks compare these before each one, to catch a
/// mismatch.
using Notice = wick_plugin_notice;

/// The transport for host memory, which also starts and ends a job.
class Network : public Transport {
 public:
  struct Place {
    int rank = 0;
    int size = 1;
    /// The rank among the processes on the same host.
    int local_rank = 0;
    /// The lowest rank on that host.
    int host = 0;
  };

  [[nodiscard]] virtual Place place() const = 0;
  /// Gathers each rank's notice, and yields the core while it waits. Returns false on a timeout,
  /// after which the network cannot be used.
  virtual bool exchange(const Notice& own, std::span<Notice> all, double seconds) = 0;
  virtual void leave() = 0;
};

/// For a GPU's plug-in that has a transport of its own.
struct GpuTeam {
  int rank;
  int size;
  int device;
  /// The stream for its work.
  void* stream;
  /// Broadcasts rank 0's bytes to all ranks. It may be called only while the transport opens.
  std::function<void(std::span<std::byte>)> share;
};

}  // namespace wick::kernel
