// Lazy start-up of a GPU, each thread's current stream, and the reporting of kernels' faults.
#include "gpu/gpu.hpp"

#include <array>

#include "base/device_types.hpp"
#include "base/fail.hpp"

namespace wick::gpu {
namespace {

/// New streams come round-robin from a pool of this size, as in PyTorch.
constexpr std::size_t kExtraStreams = 32;

struct Current {
  /// Null stands for the default stream.
  void* stream;
  bool captured;
};

constinit thread_local std::array<Current, kMostDevices> current{};

constexpr int kNoGpu = -1;
constinit thread_local int last_used = kNoGpu;
constinit std::atomic<int> last_started = 0;

}  // namespace

int gpu_in_use() { return last_used != kNoGpu ? last_used : last_started.load(); }

void Gpu::start() {
  std::call_once(started_, [this] {
    default_stream_ = driver::new_stream(index_);
    void* memory = driver::allocate_pinned(index_, sizeof(Fault));
    if (memory == nullptr) fail(ErrorKind::Memory, "there is no pinned memory to start a GPU with");
    fault_ = new (memory) Fault;
    last_started = index_;
  });
}

void* Gpu::allocate(int64_t bytes) {
  return allocator_.allocate(bytes, current_stream(), is_capturing());
}

Stream Gpu::default_stream() {
  start();
  return default_stream_;
}

Stream Gpu::next_extra_stream() {
  const std::scoped_lock lock(mutex_);
  has_extra_streams_ = true;
  if (extra_streams_.size() < kExtraStreams) extra_streams_.push_back(driver::new_stream(index_));
  return extra_streams_[streams_taken_++ % kExtraStreams];
}

Stream Gpu::current_stream() {
  void* chosen = current[index_].stream;
  const Stream stream = chosen != nullptr ? Stream{index_, chosen} : default_stream();
  last_used = index_;
  return stream;
}

void Gpu::use_stream(Stream stream, bool captured) const {
  current[index_] = {stream.handle, captured};
}

bool Gpu::is_capturing() const { return current[index_].captured; }

void Gpu::note_use(const void* address) {
  driver::inspect(current_stream(), address);
  // Captured work needs no tracking, because a graph holds its tensors until its last replay has
  // ended.
  if (has_extra_streams_ && !is_capturing()) allocator_.note_use(address, current_stream());
}

void Gpu::drain() {
  std::vector<Stream> streams{default_stream()};
  {
    const std::scoped_lock lock(mutex_);
    streams.insert(streams.begin(), extra_streams_.rbegin(), extra_streams_.rend());
  }
  for (const Stream stream : streams) driver::synchronize(stream);
}

Fault* Gpu::fault_note() {
  start();
  return fault_;
}

void Gpu::throw_fault() {
  const std::atomic_ref state(fault_note()->state);
  if (state.load() != Fault::Written) return;
  std::unique_lock lock(mutex_);
  if (state.load() != Fault::Written) return;
  const Fault met = *fault_;
  state.store(Fault::Empty);
  lock.unlock();

  const bool index = met.kind == Fault::Kind::IndexOutOfRange;
  std::string cause =
      met.kind == Fault::Kind::Requirement ? met.message : "integer division by zero";
  if (index)
    cause = text("index {} is out of range for a dimension of size {}", met.index, met.size);
  throw Error(
      index ? ErrorKind::Index : ErrorKind::Value,
      text("{}: {} (met earlier, on {}:{})", met.op, cause, name_of(driver::type()), index_));
}

}  // namespace wick::gpu
