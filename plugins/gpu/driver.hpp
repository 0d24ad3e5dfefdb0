// The driver interface: all that differs between CUDA and its simulation. Each plug-in defines
// these functions and shares the rest of gpu/. They throw `wick::Error`, and any thread may call
// them.
#pragma once

#include <string>

#include "kernel/plugin.hpp"

namespace wick::gpu {

using kernel::Stream;

class Queue;
struct Matmul;
struct Convolution;

/// What the library passed when it opened the plug-in.
const kernel::Host& host();

namespace driver {

/// Stands for pinned memory where a device is asked for.
constexpr int kHost = kernel::Place::kHost;

/// The first compute capability that has bfloat16 and TF32 arithmetic.
constexpr int kAmpere = 80;

struct Event {
  int device;
  void* handle;
};

DeviceType type();
/// Returns the number of devices. If that is 0, it sets `reason`.
int open(std::string& reason);
std::string device_name(int device);
/// The compute capability, written as in the name of an architecture: 75 for sm_75.
int capability(int device);

/// Returns null if memory has run out.
void* allocate(int device, int64_t bytes);
void release(int device, void* memory) noexcept;
int64_t free_bytes(int device);

/// Pinned memory has the same address on every device. These calls still need a CUDA context, and
/// use that of `device`, which they create if there is none.
void* allocate_pinned(int device, int64_t bytes);
void release_pinned(int device, void* memory) noexcept;

/// Hooks for the simulator's memory checks, which do nothing on CUDA. `lend` says that a block is
/// being handed out for `bytes`, and `inspect` that the work just queued uses an address.
void lend(Stream stream, void* block, int64_t bytes);
void inspect(Stream stream, const void* address);

/// The stream is non-blocking: it never synchronises with another implicitly.
Stream new_stream(int device);
void discard(Stream stream) noexcept;
void synchronize(Stream stream);
/// Waits for every stream of the device, those of other libraries too. No capture may be open.
void synchronize_device(int device);
/// Enables peer-to-peer copies between two devices, if they support them.
void connect(int from, int to);
/// Queues a copy between any two memories. It may block the host if one is pageable host memory.
void copy(Stream stream, void* to, const void* from, int64_t bytes);

Event record(Stream stream, bool timed);
void discard(Event event) noexcept;
bool has_passed(Event event);
void synchronize(Event event);
void hold_until(Stream stream, Event event);
double milliseconds_between(Event start, Event end);

/// Between these two calls, the stream's work is captured into a graph instead of being run.
void begin_capture(Stream stream);
void* end_capture(Stream stream);
void launch_graph(Stream stream, void* graph);
void discard_graph(int device, void* graph) noexcept;

/// Returns false, with nothing queued, if cuBLASLt has no algorithm for the problem.
bool multiply(Queue& queue, const Matmul& call);
void convolve(Queue& queue, const Convolution& call);
/// The most elements that any one tensor of a convolution may have.
int64_t most_convolution_elements();

/// Parallel arrays of keys and values, in device memory.
struct Pairs {
  std::uint64_t* keys;
  int64_t* values;
};

/// A stable sort by the lowest `bits` of the keys.
void sort(Queue& queue, const Pairs& to, const Pairs& from, int64_t count, int bits);

}  // namespace driver
}  // namespace wick::gpu
