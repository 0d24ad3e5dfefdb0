// Implements the memory, streams, events and graphs of gpu/driver.hpp with the CUDA runtime API.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <vector>

#include "base/fail.hpp"
#include "cuda/cards.hpp"
#include "cuda/libraries.hpp"
#include "cuda/status.hpp"
#include "gpu/gpu.hpp"
#include "gpu/queue.hpp"

namespace wick::gpu {

namespace {

struct KnownCard {
  int capability;
  /// Why the card cannot be used, if it cannot.
  std::string refusal;
};

/// `driver::open` fills this in, and nothing changes it afterwards.
std::vector<KnownCard>& known_cards() {
  static auto* const cards = new std::vector<KnownCard>;
  return *cards;
}

}  // namespace

namespace cuda {

void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  // The runtime remembers an error, and CUB would report it again.
  cudaGetLastError();
  fail(status == cudaErrorMemoryAllocation ? ErrorKind::Memory : ErrorKind::Device,
       "{} failed in CUDA: {} ({})", what, cudaGetErrorString(status), cudaGetErrorName(status));
}

void use(int device) {
  if (const std::string& refusal = known_cards()[device].refusal; !refusal.empty())
    fail(ErrorKind::Device, "cuda:{} is not available: {}", device, refusal);
  check(cudaSetDevice(device), "choosing the device");
}

void launch_kernel(Stream stream, const void* kernel, unsigned blocks, void** arguments) {
  use(stream.device);
  // Programmatic dependent launch is safe only for code compiled for Hopper or later, because only
  // that code waits for the previous kernel itself.
  constexpr int kHopper = 90;
  static constinit std::array<std::atomic<int>, kMostDevices> compiled_for{};
  if (compiled_for[stream.device] == 0) {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
    compiled_for[stream.device] = attributes.ptxVersion;
  }
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = {blocks},
                                  .blockDim = {kBlockThreads},
                                  .dynamicSmemBytes = 0,
                                  .stream = handle_of(stream),
                                  .attrs = &early,
                                  .numAttrs = compiled_for[stream.device] >= kHopper ? 1U : 0U};
  check(cudaLaunchKernelExC(&config, kernel, arguments), "a kernel's launch");
}

}  // namespace cuda

namespace driver {
namespace {

using cuda::check;
using cuda::handle_of;
using cuda::use;
using cuda::version_text;

cudaEvent_t handle_of(Event event) { return static_cast<cudaEvent_t>(event.handle); }

/// For a call whose failure is harmless, or comes from the end of the process.
void ignore(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
}

/// Whether an allocation succeeded. It throws for any failure but a lack of memory.
bool had_room(cudaError_t status) {
  if (status != cudaErrorMemoryAllocation) check(status, "an allocation");
  ignore(status);
  return status == cudaSuccess;
}

/// Reading a card's properties creates no context on it.
KnownCard examine(int device) {
  cudaDeviceProp properties{};
  if (const cudaError_t status = cudaGetDeviceProperties(&properties, device);
      status != cudaSuccess) {
    ignore(status);
    return {0, text("the driver cannot describe the GPU: {}", cudaGetErrorString(status))};
  }
  const int capability = properties.major * 10 + properties.minor;
  return {capability, cuda::reason_to_refuse({properties.name, capability, host().driver_version},
                                             {WICK_CUDA_ARCHITECTURES, CUDART_VERSION})};
}

/// Says why nothing can run on any of the cards, or else is empty. A refused card beside a usable
/// one keeps its number, so that the numbers stay CUDA's.
std::string examine_all(int count) {
  std::vector<KnownCard>& cards = known_cards();
  for (int device = 0; device < count; ++device) cards.push_back(examine(device));
  const auto is_usable = [](const KnownCard& card) { return card.refusal.empty(); };
  return std::ranges::any_of(cards, is_usable) ? cuda::loaded_libraries().failure
                                               : cards[0].refusal;
}

}  // namespace

DeviceType type() { return DeviceType::CUDA; }

int open(std::string& reason) {
  // Within a major version, a newer runtime works with an older driver.
  if (host().driver_version / 1000 < CUDART_VERSION / 1000) {
    reason =
        text("the NVIDIA driver is too old: it has CUDA {}, and the plug-in needs {}.0 or later",
             version_text(host().driver_version), CUDART_VERSION / 1000);
    return 0;
  }
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) {
    reason = examine_all(count);
    return reason.empty() ? count : 0;
  }
  reason = status == cudaSuccess || status == cudaErrorNoDevice
               ? "the NVIDIA driver finds no GPU: is CUDA_VISIBLE_DEVICES hiding it?"
               : text("the NVIDIA driver does not start: {}", cudaGetErrorString(status));
  return 0;
}

std::string device_name(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "reading the device's name");
  return properties.name;
}

int capability(int device) { return known_cards()[device].capability; }

void* allocate(int device, int64_t bytes) {
  use(device);
  void* memory = nullptr;
  return had_room(cudaMalloc(&memory, bytes)) ? memory : nullptr;
}

void release(int device, void* memory) noexcept {
  ignore(cudaSetDevice(device));
  ignore(cudaFree(memory));
}

void* allocate_pinned(int device, int64_t bytes) {
  use(device);
  void* memory = nullptr;
  constexpr unsigned kForEveryDevice = cudaHostAllocPortable | cudaHostAllocMapped;
  return had_room(cudaHostAlloc(&memory, bytes, kForEveryDevice)) ? memory : nullptr;
}

void release_pinned(int device, void* memory) noexcept {
  ignore(cudaSetDevice(device));
  ignore(cudaFreeHost(memory));
}

int64_t free_bytes(int device) {
  use(device);
  std::size_t available = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&available, &total), "reading the free memory");
  return static_cast<int64_t>(available);
}

void lend(Stream /*stream*/, void* /*block*/, int64_t /*bytes*/) {}
void inspect(Stream /*stream*/, const void* /*address*/) {}

Stream new_stream(int device) {
  use(device);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
  return {device, stream};
}

void discard(Stream stream) noexcept {
  ignore(cudaSetDevice(stream.device));
  ignore(cudaStreamDestroy(handle_of(stream)));
}

void synchronize(Stream stream) {
  use(stream.device);
  check(cudaStreamSynchronize(handle_of(stream)), "earlier work");
}

void synchronize_device(int device) {
  use(device);
  check(cudaDeviceSynchronize(), "earlier work");
}

void connect(int from, int to) {
  static constinit std::array<std::atomic<std::uint64_t>, kMostDevices> tried{};
  const std::uint64_t bit = std::uint64_t{1} << to;
  if ((tried[from].fetch_or(bit) & bit) != 0) return;
  use(from);
  // Without peer access, CUDA stages copies through the host.
  ignore(cudaDeviceEnablePeerAccess(to, 0));
}

void copy(Stream stream, void* to, const void* from, int64_t bytes) {
  use(stream.device);
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, handle_of(stream)), "a copy");
}

Event record(Stream stream, bool timed) {
  use(stream.device);
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, timed ? cudaEventDefault : cudaEventDisableTiming),
        "making an event");
  const cudaError_t status = cudaEventRecord(event, handle_of(stream));
  if (status != cudaSuccess) ignore(cudaEventDestroy(event));
  check(status, "recording an event");
  return {stream.device, event};
}

void discard(Event event) noexcept {
  ignore(cudaSetDevice(event.device));
  ignore(cudaEventDestroy(handle_of(event)));
}

bool has_passed(Event event) {
  use(event.device);
  const cudaError_t status = cudaEventQuery(handle_of(event));
  if (status == cudaErrorNotReady) {
    ignore(status);
    return false;
  }
  check(status, "earlier work");
  return true;
}

void synchronize(Event event) {
  use(event.device);
  check(cudaEventSynchronize(handle_of(event)), "earlier work");
}

void hold_until(Stream stream, Event event) {
  use(stream.device);
  check(cudaStreamWaitEvent(handle_of(stream), handle_of(event), 0), "waiting for an event");
}

double milliseconds_between(Event start, Event end) {
  use(start.device);
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, handle_of(start), handle_of(end)), "timing events");
  return milliseconds;
}

// The relaxed capture mode lets this thread allocate, and lets the libraries load their kernels.
void begin_capture(Stream stream) {
  use(stream.device);
  cuda::start_cublas(stream.device);
  cuda::start_cudnn_for_captures(stream.device);
  check(cudaStreamBeginCapture(handle_of(stream), cudaStreamCaptureModeRelaxed), "a capture");
}

void* end_capture(Stream stream) {
  use(stream.device);
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(handle_of(stream), &graph), "a capture");
  cudaGraphExec_t executable = nullptr;
  const cudaError_t status = cudaGraphInstantiateWithFlags(&executable, graph, 0);
  ignore(cudaGraphDestroy(graph));
  check(status, "preparing a graph");
  return executable;
}

void launch_graph(Stream stream, void* graph) {
  use(stream.device);
  check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph), handle_of(stream)), "a replay");
}

void discard_graph(int device, void* graph) noexcept {
  ignore(cudaSetDevice(device));
  ignore(cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(graph)));
}

}  // namespace driver
}  // namespace wick::gpu
