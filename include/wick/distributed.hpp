// Training in several processes, called ranks, which `mpirun` starts. Each function that moves
// tensors is a collective: all ranks must call it, in the same order, or all of them get an error.
#pragma once

#include <wick/nn/module.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

namespace wick {
struct CheckpointPart;
namespace detail {
struct DataParallelAccess;
}
}  // namespace wick

namespace wick::distributed {

struct InitOptions {
  /// How long a rank waits for the other ranks to join a collective.
  double timeout_seconds = 1800;
  /// Lowers the number of threads to this rank's share of its host, unless `WICK_NUM_THREADS` is
  /// set.
  bool share_cores = true;
};

/// Joins the process group. A lone process has a world size of 1 and needs no MPI. If a launcher
/// started several processes, it is an error for them not to reach each other, or to call a
/// collective before this function.
WICK_API void init_process_group(const InitOptions& options = {});
/// Waits for the other ranks and leaves the process group. If a process exits without calling it,
/// `mpirun` treats the job as failed.
WICK_API void destroy_process_group();

[[nodiscard]] WICK_API std::int64_t get_rank();
[[nodiscard]] WICK_API std::int64_t get_world_size();
/// This rank's index among the ranks on its host.
[[nodiscard]] WICK_API std::int64_t get_local_rank();

/// Returns this rank's GPU, assuming that the ranks on a host take one each, starting at `first`. A
/// rank that sees only one GPU gets `first`, because its launcher has already assigned the GPUs.
[[nodiscard]] WICK_API Device get_local_gpu(Device first = Device::cuda(0));

/// Resources that the job was granted but does not use, which usually indicate a launch mistake.
struct IdleResources {
  /// The number of tasks that Slurm granted, if a batch script started only this one. Otherwise 0.
  std::int64_t tasks = 0;
  /// The number of this host's cores to which the launcher has bound no rank.
  std::int64_t cores = 0;
};

/// Reports the job's unused resources. Call it after `init_process_group`.
[[nodiscard]] WICK_API IdleResources get_idle_resources();

enum class ReduceOp : std::uint8_t { Sum = 0, Avg = 1, Product = 2, Min = 3, Max = 4 };

// Collectives do not record gradients. `all_reduce` and `broadcast` work in place.

WICK_API void all_reduce(const Tensor& x, ReduceOp op = ReduceOp::Sum);
WICK_API void broadcast(const Tensor& x, std::int64_t src = 0);
/// Returns every rank's tensor, stacked along a new first dimension.
[[nodiscard]] WICK_API Tensor all_gather(const Tensor& x);
/// Reduces `x` over the ranks, splits the result evenly along its first dimension, and returns this
/// rank's part.
[[nodiscard]] WICK_API Tensor reduce_scatter(const Tensor& x, ReduceOp op = ReduceOp::Sum);
WICK_API void barrier();

/// Runs `load_checkpoint` on every rank, from the file that rank 0 has, so the ranks need no shared
/// file system. With several ranks, each holds the whole file in memory during the call.
WICK_API void broadcast_checkpoint(const std::filesystem::path& path,
                                   const std::vector<CheckpointPart>& parts);

struct DistributedDataParallelOptions {
  /// The size of a bucket of gradients that are all-reduced together. The first bucket is at most 1
  /// MB, so that communication starts early.
  double bucket_cap_mb = 25;
};

/// Keeps the ranks' replicas of a model in sync by averaging their gradients. Run the forward pass
/// on the model itself, as usual. This object holds references to the model's tensors, and only one
/// thread may use it at a time.
class WICK_API DistributedDataParallel {
 public:
  /// Broadcasts the parameters and buffers of rank 0. It is an error if the ranks' models differ in
  /// structure.
  explicit DistributedDataParallel(const nn::Module& model,
                                   const DistributedDataParallelOptions& options = {});
  DistributedDataParallel(DistributedDataParallel&& other) noexcept;
  DistributedDataParallel& operator=(DistributedDataParallel&& other) noexcept;
  ~DistributedDataParallel();

  /// Runs `loss.backward()`, and averages each parameter's whole `grad` over the ranks. To
  /// accumulate gradients, call `loss.backward()` for all micro-batches but the last. `weight` is
  /// this rank's weight in the average: for a mean loss, its number of examples. A parameter that
  /// has no gradient on any rank is left without one. If the call fails on any rank, `step` changes
  /// no rank's weights.
  void backward(const Tensor& loss, double weight = 1);

  /// Broadcasts the buffers of rank 0, such as running statistics, to all ranks.
  void broadcast_buffers() const;

 private:
  friend struct detail::DataParallelAccess;
  struct Reducer;

  [[nodiscard]] Reducer& reducer() const;

  std::unique_ptr<Reducer> reducer_;
};

}  // namespace wick::distributed
