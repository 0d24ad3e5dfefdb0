// What carries data between processes. Like the table of a device, it is private to a release.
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

/// Each call returns once its result is there, and throws an `Error` if it fails. One thread makes
/// them all. Reductions take int32, int64, float32 and float64.
class Transport : detail::Pinned {
 public:
  virtual ~Transport() = default;

  virtual void all_reduce(void* data, int64_t count, DType dtype, Combination how) = 0;
  /// `count` is that of one rank's part.
  virtual void reduce_scatter(void* to, const void* from, int64_t count, DType dtype,
                              Combination how) = 0;
  virtual void broadcast(void* data, int64_t bytes, int root) = 0;
  virtual void all_gather(void* to, const void* from, int64_t bytes) = 0;
};

/// What a rank tells the others before each call.
struct Notice {
  /// Of the whole text, which may have been cut off.
  std::uint64_t hash;
  std::array<char, 248> text;
};

/// The transport for host memory, which also starts and ends a job.
class Network : public Transport {
 public:
  struct Place {
    int rank = 0;
    int size = 1;
    /// Among those on the same host.
    int local_rank = 0;
    /// The lowest rank on that host.
    int host = 0;
  };

  [[nodiscard]] virtual Place place() const = 0;
  /// Gathers each rank's notice. While others are late, it leaves the core to other threads. False
  /// if they have not come in time, after which nothing more can be done.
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
  /// Gives all ranks the bytes of rank 0.
  std::function<void(std::span<std::byte>)> share;
};

/// The first tells why there can be no such transport, or gives an empty text.
using CheckGpuTransport = void (*)(std::string& reason);
using OpenGpuTransport = void (*)(const GpuTeam& team, std::unique_ptr<Transport>& transport);
constexpr const char* kCheckGpuTransportSymbol = "wick_check_gpu_transport";
constexpr const char* kGpuTransportSymbol = "wick_open_gpu_transport";

}  // namespace wick::kernel
