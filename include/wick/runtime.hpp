// Threads, memory and cancellation.
#pragma once

#include <wick/api.hpp>
#include <wick/device.hpp>

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wick {

/// The version of the library that is running, such as "0.1.0".
[[nodiscard]] WICK_API std::string_view version();

/// The vector instructions in use: "avx512", "avx2", "neon" or "portable". `WICK_CPU` caps them.
[[nodiscard]] WICK_API std::string_view cpu_target();

/// The CPU, then each GPU that can be used.
[[nodiscard]] WICK_API std::vector<Device> devices();

/// Such as "NVIDIA H100 80GB HBM3". If the device cannot be used, the error says why.
[[nodiscard]] WICK_API std::string device_name(Device device);

namespace cuda {

[[nodiscard]] WICK_API int device_count();
[[nodiscard]] WICK_API bool cudnn_is_available();

/// Whether float32 products may round their inputs to TF32's 11 bits. It is off by default.
[[nodiscard]] WICK_API bool matmul_allow_tf32();
WICK_API void set_matmul_allow_tf32(bool enabled);
/// The same for convolutions. It is on by default.
[[nodiscard]] WICK_API bool cudnn_allow_tf32();
WICK_API void set_cudnn_allow_tf32(bool enabled);
/// Whether cuDNN times its algorithms to choose one. It is off by default.
[[nodiscard]] WICK_API bool cudnn_benchmark();
WICK_API void set_cudnn_benchmark(bool enabled);
/// Whether cuDNN keeps to algorithms that give the same bits each time. It is off by default.
[[nodiscard]] WICK_API bool cudnn_deterministic();
WICK_API void set_cudnn_deterministic(bool enabled);

}  // namespace cuda

/// The size of the process's pool, the caller included. The default is `WICK_NUM_THREADS`, or else
/// the CPUs that affinity and the container's quota allow. No result depends on it.
[[nodiscard]] WICK_API int get_num_threads();
WICK_API void set_num_threads(int count);

/// While it lives, this thread's ops use at most `count` threads.
class WICK_API ThreadLimit : detail::Pinned {
 public:
  [[nodiscard]] explicit ThreadLimit(int count);
  ~ThreadLimit();

 private:
  int previous_;
};

/// While it lives, this thread's ops fail with `ErrorKind::Cancelled` once `flag` is set, or the
/// flag of an enclosing guard. A kernel that has started finishes.
class WICK_API CancelWhen : detail::Pinned {
 public:
  [[nodiscard]] explicit CancelWhen(const std::atomic<bool>& flag);
  explicit CancelWhen(const std::atomic<bool>&& flag) = delete;
  ~CancelWhen();

  [[nodiscard]] bool cancelled() const;

 private:
  const std::atomic<bool>* flag_;
  const CancelWhen* enclosing_;
};

struct MemoryStats {
  /// Held by tensors, packed weights and running kernels.
  std::int64_t allocated_bytes = 0;
  std::int64_t peak_allocated_bytes = 0;
  /// Freed, and kept for reuse.
  std::int64_t cached_bytes = 0;
  /// The part of `allocated_bytes` that holds weights packed for products.
  std::int64_t packed_bytes = 0;
};

[[nodiscard]] WICK_API MemoryStats memory_stats(Device device = Device::cpu());
WICK_API void reset_peak_memory_stats(Device device = Device::cpu());

/// Gives cached memory and packed weights back to the system.
WICK_API void empty_cache(Device device = Device::cpu());

/// Bounds the cached bytes, and the packed bytes too. On the CPU, the default is a quarter of the
/// memory that the process may use. A GPU's cache is given back only when its memory runs out.
WICK_API void set_cache_limit(std::int64_t bytes, Device device = Device::cpu());

}  // namespace wick
