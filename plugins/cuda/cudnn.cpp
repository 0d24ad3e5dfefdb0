// Convolution on cuDNN. The plan for each problem is the first from cuDNN's heuristics that runs,
// or with `cudnn_benchmark` the fastest of several, and is cached.
#include <mutex>

#include "base/fail.hpp"
#include "cuda/convolution_graph.hpp"
#include "cuda/plan_cache.hpp"
#include "cuda/status.hpp"
#include "gpu/gpu.hpp"
#include "gpu/queue.hpp"

namespace wick::gpu {
namespace {

using cuda::check;
using cuda::ConvolutionPlan;

/// The most plans that the benchmark times, as in PyTorch.
constexpr int kMostTimed = 10;
constexpr int kTimedRuns = 3;

/// How a plan was checked before it was chosen. During a capture, no plan can be tried out.
enum class Proof : std::uint8_t { None, Started, Timed };

struct Request {
  Convolution::Problem problem;
  Proof proof;
  bool deterministic;

  friend auto operator<=>(const Request&, const Request&) = default;
};

/// One device's cuDNN state. A handle has one stream at a time, so the lock is held until the work
/// is queued.
struct Library {
  // Captures have their own handle, because some engines pull a handle's internal streams into the
  // capture.
  cudnnHandle_t handle(bool for_captures) {
    cudnnHandle_t& chosen = handles[for_captures ? 1 : 0];
    if (chosen == nullptr) check(cudnnCreate(&chosen), "starting");
    return chosen;
  }

  std::mutex mutex;
  std::array<cudnnHandle_t, 2> handles{};
  cuda::PlanCache<Request, ConvolutionPlan> plans;
  /// Plans that a graph has captured are kept for good, because some own the kernels that it
  /// launches.
  std::map<const void*, ConvolutionPlan> captured;
};

Library& library_of(int device) {
  static auto* const libraries = new std::array<Library, kMostDevices>;
  return (*libraries)[device];
}

cudnnStatus_t execute(cudnnHandle_t handle, Queue& queue, const ConvolutionPlan& plan,
                      const Convolution& call) {
  // A separate queue frees the workspace at once, so that the next plan or piece can reuse it.
  Queue own(queue.gpu());
  void* workspace = plan.workspace_bytes > 0 ? own.scratch(plan.workspace_bytes) : nullptr;
  return cudnnBackendExecute(handle, plan.plan.get(),
                             cuda::describe_addresses(call, workspace).get());
}

double time_runs(cudnnHandle_t handle, Queue& queue, const ConvolutionPlan& plan,
                 const Convolution& call) {
  struct Timed {
    ~Timed() { driver::discard(event); }
    driver::Event event;
  };
  const Timed start{driver::record(queue.stream(), true)};
  for (int i = 0; i < kTimedRuns; ++i) check(execute(handle, queue, plan, call), "a convolution");
  const Timed end{driver::record(queue.stream(), true)};
  driver::synchronize(end.event);
  return driver::milliseconds_between(start.event, end.event);
}

/// Whether the plan's workspace can be allocated and the plan launches. During a capture only the
/// workspace is checked, because a failed launch would break the capture.
bool works(cudnnHandle_t handle, Queue& queue, const ConvolutionPlan& plan, const Convolution& call,
           bool& lacked_memory) {
  try {
    if (!queue.is_captured()) return execute(handle, queue, plan, call) == CUDNN_STATUS_SUCCESS;
    Queue(queue.gpu()).scratch(plan.workspace_bytes);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Memory) throw;
    lacked_memory = true;
    return false;
  }
}

ConvolutionPlan choose(cudnnHandle_t handle, Queue& queue, const Request& request,
                       const Convolution& call) {
  const bool timed = request.proof == Proof::Timed;
  std::optional<ConvolutionPlan> best;
  double least = 0;
  int tried = 0;
  bool lacked_memory = false;
  cuda::offer_plans({handle}, call.problem, request.deterministic,
                    [&](const ConvolutionPlan& plan) {
                      if (!works(handle, queue, plan, call, lacked_memory)) return false;
                      const double time = timed ? time_runs(handle, queue, plan, call) : 0;
                      if (!best || time < least) {
                        best = plan;
                        least = time;
                      }
                      return !timed || ++tried == kMostTimed;
                    });
  // The workspaces of the slower plans are freed, as their sizes are unlikely to be needed again.
  if (timed) queue.gpu().allocator().empty_cache();
  if (best) return *best;
  if (lacked_memory) fail(ErrorKind::Memory, "there is no room for any of cuDNN's workspaces");
  fail(ErrorKind::Device, "cuDNN has no {}algorithm for a {} input of {} and a weight of {}",
       request.deterministic ? "deterministic " : "", call.problem.dtype,
       Shape(call.problem.x.sizes), Shape(call.problem.w.sizes));
}

}  // namespace

void cuda::start_cudnn_for_captures(int device) {
  Library& library = library_of(device);
  const std::scoped_lock lock(library.mutex);
  library.handle(true);
}

int64_t driver::most_convolution_elements() { return INT32_MAX; }

void driver::convolve(Queue& queue, const Convolution& call) {
  cuda::use(queue.stream().device);
  Library& library = library_of(queue.stream().device);
  const std::scoped_lock lock(library.mutex);
  const bool captured = queue.is_captured();
  cudnnHandle_t handle = library.handle(captured);
  check(cudnnSetStream(handle, cuda::handle_of(queue.stream())), "choosing a stream");

  const kernel::Switches& switches = *host().switches;
  Request request{call.problem, switches.cudnn_benchmark ? Proof::Timed : Proof::Started,
                  switches.cudnn_deterministic};
  // A capture reuses the plan that an earlier eager run chose, if there is one.
  if (captured && !library.plans.contains(request)) request.proof = Proof::None;
  const ConvolutionPlan& plan =
      library.plans.get(request, [&] { return choose(handle, queue, request, call); });
  if (captured) library.captured.emplace(plan.plan.get(), plan);
  check(execute(handle, queue, plan, call), "a convolution");
}

}  // namespace wick::gpu
