// GEMM on cuBLASLt. The algorithm for each problem is the first choice of cuBLASLt's heuristics,
// and is cached.
#include <mutex>

#include "cuda/matmul_descriptors.hpp"
#include "cuda/plan_cache.hpp"
#include "cuda/status.hpp"
#include "gpu/gpu.hpp"
#include "gpu/queue.hpp"

namespace wick::gpu {
namespace {

using cuda::check;

/// The workspace that NVIDIA recommends for Hopper. A launch allocates only what its algorithm
/// needs.
constexpr int64_t kMostWorkspaceBytes = 32 << 20;

/// Whether cuBLASLt cannot do this product, or not on this card, as with bfloat16 before Ampere.
bool is_refusal(cublasStatus_t status) {
  return status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH;
}

struct Plan {
  cuda::MatmulDescriptors descriptors;
  /// Empty if there is no algorithm.
  std::optional<cublasLtMatmulHeuristicResult_t> choice = {};
};

struct Library {
  std::once_flag started;
  std::mutex mutex;
  cublasLtHandle_t handle = nullptr;
  cuda::PlanCache<Matmul::Problem, Plan> plans;
};

Library& library_of(int device) {
  static auto* const libraries = new std::array<Library, kMostDevices>;
  return (*libraries)[device];
}

Plan make_plan(cublasLtHandle_t handle, const Matmul& call) {
  Plan plan{{call.problem, kMostWorkspaceBytes}};
  cuda::MatmulDescriptors& described = plan.descriptors;
  // The search reads the bias's alignment from its address.
  described.set_bias(call.bias);
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      handle, &described.operation, &described.a, &described.b, &described.d, &described.d,
      &described.preference, 1, &best, &found);
  // cuBLASLt may also call an epilogue that it lacks for a dtype an invalid value.
  const bool fuses = call.problem.has_bias || call.problem.activation != Matmul::Activation::None;
  if (is_refusal(status) || (fuses && status == CUBLAS_STATUS_INVALID_VALUE)) return plan;
  check(status, "choosing an algorithm");
  if (found > 0) plan.choice = best;
  return plan;
}

}  // namespace

void cuda::start_cublas(int device) {
  Library& library = library_of(device);
  std::call_once(library.started, [&] { check(cublasLtCreate(&library.handle), "starting"); });
}

bool driver::multiply(Queue& queue, const Matmul& call) {
  cuda::use(queue.stream().device);
  cuda::start_cublas(queue.stream().device);
  Library& library = library_of(queue.stream().device);
  std::unique_lock lock(library.mutex);
  Plan plan = library.plans.get(call.problem, [&] { return make_plan(library.handle, call); });
  lock.unlock();
  if (!plan.choice) return false;

  cuda::MatmulDescriptors& described = plan.descriptors;
  described.set_bias(call.bias);
  const std::size_t bytes = plan.choice->workspaceSize;
  void* workspace = bytes > 0 ? queue.scratch(static_cast<int64_t>(bytes)) : nullptr;
  const DType dtype = call.problem.dtype;
  const bool adds = call.problem.has_c;
  const cublasStatus_t status = cublasLtMatmul(
      library.handle, &described.operation, cuda::scale_factor(dtype, true), call.a, &described.a,
      call.b, &described.b, cuda::scale_factor(dtype, adds), adds ? call.c : call.d, &described.d,
      call.d, &described.d, &plan.choice->algo, workspace, bytes, cuda::handle_of(queue.stream()));
  if (is_refusal(status)) return false;
  check(status, "a product");
  return true;
}

}  // namespace wick::gpu
