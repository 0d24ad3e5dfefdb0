// The interface for collective communication between processes, which MPI and NCCL implement. Like
// plugin.hpp, it may change in any release.
#pragma once

#include <wick/api.hpp>
#include <wick/dtype.hpp>

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "base/sizes.hpp"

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
struct Notice {
  /// A hash of the full description, because `text` may be truncated.
  std::uint64_t hash;
  std::array<char, 248> text;
};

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

/// The MPI plug-in's one symbol. It throws if the plug-in is of another release.
using JoinNetwork = void (*)(std::string_view version, std::unique_ptr<Network>& network);
constexpr const char* kNetworkSymbol = "wick_join_network";

/// For a GPU's plug-in that has a transport of its own.
struct GpuTeam {
  int rank;
  int size;
  int device;
  /// The stream for its work.
  void* stream;
  /// Broadcasts rank 0's bytes to all ranks.
  std::function<void(std::span<std::byte>)> share;
};

/// The check sets `reason` if the transport is unavailable, and leaves it empty otherwise.
using CheckGpuTransport = void (*)(std::string& reason);
using OpenGpuTransport = void (*)(const GpuTeam& team, std::unique_ptr<Transport>& transport);
constexpr const char* kCheckGpuTransportSymbol = "wick_check_gpu_transport";
constexpr const char* kGpuTransportSymbol = "wick_open_gpu_transport";

}  // namespace wick::kernel
