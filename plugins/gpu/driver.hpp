// The little that differs between CUDA and its simulation. Each plug-in defines these functions,
// and shares all the rest. They throw `wick::Error`, and any thread may call them.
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

struct Event {
  int device;
  void* handle;
};

DeviceType type();
/// Gives the number of devices, or 0 and a reason.
int open(std::string& reason);
std::string device_name(int device);

/// Null if there is no room. Pinned memory has the same address on every device.
void* allocate(int device, int64_t bytes);
void release(int device, void* memory) noexcept;
int64_t free_bytes(int device);

/// For a driver that checks its memory: a block starts a new life of this size, and work that was
/// just queued used this address.
void lend(Stream stream, void* block, int64_t bytes);
void inspect(Stream stream, const void* address);

/// It waits for no other stream.
Stream new_stream(int device);
void discard(Stream stream) noexcept;
void synchronize(Stream stream);
/// Lets copies between two devices take the direct way, if there is one.
void connect(int from, int to);
/// Between any two memories. Only pinned memory is sure not to make it wait.
void copy(Stream stream, void* to, const void* from, int64_t bytes);

Event record(Stream stream, bool timed);
void discard(Event event) noexcept;
bool has_passed(Event event);
void synchronize(Event event);
void hold_until(Stream stream, Event event);
double milliseconds_between(Event start, Event end);

/// In between, work for the stream goes into a graph, and none of it runs.
void begin_capture(Stream stream);
void* end_capture(Stream stream);
void launch_graph(Stream stream, void* graph);
void discard_graph(void* graph) noexcept;

/// False, with nothing queued, if the library has no algorithm for it.
bool multiply(Queue& queue, const Matmul& call);
void convolve(Queue& queue, const Convolution& call);
/// For each of a convolution's tensors.
int64_t most_convolution_elements();

struct Pairs {
  std::uint64_t* keys;
  int64_t* values;
};

/// A stable sort by the lowest `bits` of the keys.
void sort(Queue& queue, const Pairs& to, const Pairs& from, int64_t count, int bits);

}  // namespace driver
}  // namespace wick::gpu
