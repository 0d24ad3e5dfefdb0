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

/// Lists the CPU, then each available GPU.
[[nodiscard]] WICK_API std::vector<Device> devices();

/// Returns a name such as "NVIDIA H100 80GB HBM3". If the device is unavailable, the error says
/// why.
[[nodiscard]] WICK_API std::string device_name(Device device);

namespace cuda {

[[nodiscard]] WICK_API int device_count();
[[nodiscard]] WICK_API bool cudnn_is_available();

/// Whether float32 matrix products may round their inputs to TF32's 11-bit precision. It is off by
/// default.
[[nodiscard]] WICK_API bool matmul_allow_tf32();
WICK_API void set_matmul_allow_tf32(bool enabled);
/// Whether float32 convolutions may use TF32. It is on by default.
[[nodiscard]] WICK_API bool cudnn_allow_tf32();
WICK_API void set_cudnn_allow_tf32(bool enabled);
/// Whether cuDNN times its algorithms to choose one. It is off by default.
[[nodiscard]] WICK_API bool cudnn_benchmark();
WICK_API void set_cudnn_benchmark(bool enabled);
/// Whether cuDNN uses only deterministic algorithms. It is off by default.
[[nodiscard]] WICK_API bool cudnn_deterministic();
WICK_API void set_cudnn_deterministic(bool enabled);

}  // namespace cuda

/// The size of the process's thread pool, including the calling thread. The default is
/// `WICK_NUM_THREADS`, or else the number of CPUs that the affinity mask and the container's quota
/// allow. No result depends on it.
[[nodiscard]] WICK_API int get_num_threads();
WICK_API void set_num_threads(int count);

/// Limits this thread's ops to at most `count` threads until the guard is destroyed.
class WICK_API ThreadLimit : detail::Pinned {
 public:
  [[nodiscard]] explicit ThreadLimit(int count);
  ~ThreadLimit();

 private:
  int previous_;
};

/// While the guard exists, this thread's ops fail with `ErrorKind::Cancelled` once `flag`, or an
/// enclosing guard's flag, is set. A kernel that has already started runs to completion.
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
  /// The bytes held by tensors, packed weights and running kernels.
  std::int64_t allocated_bytes = 0;
  std::int64_t peak_allocated_bytes = 0;
  /// The bytes that have been freed but stay in the allocator's cache for reuse.
  std::int64_t cached_bytes = 0;
  /// The part of `allocated_bytes` that holds weights prepacked for matrix products.
  std::int64_t packed_bytes = 0;
};

[[nodiscard]] WICK_API MemoryStats memory_stats(Device device = Device::cpu());
WICK_API void reset_peak_memory_stats(Device device = Device::cpu());

/// Gives cached memory and packed weights back to the system.
WICK_API void empty_cache(Device device = Device::cpu());

/// Limits the cached blocks, and the packed weights, to `bytes` each. On the CPU, the default is a
/// quarter of the memory that the process may use. By default, a GPU's cache is released only when
/// its memory runs out.
WICK_API void set_cache_limit(std::int64_t bytes, Device device = Device::cpu());

}  // namespace wick
