// Simulated streams, events and graphs, which implement gpu/driver.hpp on the host. Work runs
// lazily: a synchronisation runs only its own stream's work, and what that stream waits for. So
// code that lacks a synchronisation reads unwritten memory, and fails its tests.
#include "sim/machine.hpp"

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>

#include "base/fail.hpp"
#include "sim/controls.hpp"
#include "sim/memory.hpp"

wick::sim::Controls* wick_sim_controls() {
  static constinit wick::sim::Controls controls;
  return &controls;
}

namespace wick::sim {
namespace {

using Clock = std::chrono::steady_clock;
using Work = std::function<void()>;
using Graph = std::vector<Work>;

/// After this many polls of an event, the work runs anyway, so that a polling loop ends.
constexpr int kMostPolls = 100;

struct StreamState {
  int device = 0;
  std::deque<Work> pending;
  int64_t started = 0;
  /// The polls that have failed since work last ran.
  int polls = 0;
  std::unique_ptr<Graph> capture;

  [[nodiscard]] int64_t end() const { return started + std::ssize(pending); }

  void run_to(int64_t position) {
    while (started < position) {
      const Work work = std::move(pending.front());
      pending.pop_front();
      ++started;
      polls = 0;
      work();
    }
  }
};

struct EventState {
  StreamState* queue;
  int64_t position;
  std::shared_ptr<Clock::time_point> time;
};

struct Machine {
  /// While it lives, the devices' memory can be touched.
  struct Running : detail::Pinned {
    explicit Running(Machine& machine) : machine(machine) { set(true); }
    ~Running() { set(false); }
    void set(bool accessible) const {
      for (const Memory& memory : machine.memories) memory.set_accessible(accessible);
    }
    Machine& machine;
  };

  void run(StreamState& queue, int64_t position) {
    if (queue.started >= position) return;
    const Running running(*this);
    queue.run_to(position);
  }

  static void add(gpu::Stream stream, Work work) {
    StreamState& queue = *static_cast<StreamState*>(stream.handle);
    if (queue.capture) {
      queue.capture->push_back(std::move(work));
    } else {
      queue.pending.push_back(std::move(work));
    }
  }

  std::mutex mutex;
  std::array<Memory, kDevices> memories;
  std::deque<StreamState> queues;
  std::vector<StreamState*> spare_queues;
};

Machine& machine() {
  static auto* const instance = new Machine;
  return *instance;
}

Controls& controls() { return *wick_sim_controls(); }

/// Refuses a stream that is being captured, for the calls that would break a capture on CUDA.
StreamState& uncaptured(gpu::Stream stream) {
  StreamState& queue = *static_cast<StreamState*>(stream.handle);
  if (queue.capture) fail(ErrorKind::Device, "a stream was waited for while it was captured");
  return queue;
}

EventState& state_of(gpu::driver::Event event) { return *static_cast<EventState*>(event.handle); }

}  // namespace

void enqueue(gpu::Stream stream, std::function<void()> work) {
  const std::scoped_lock lock(machine().mutex);
  ++controls().launches;
  Machine::add(stream, std::move(work));
  if (controls().overruns.exchange(false)) {
    Machine::add(stream, [stream] { machine().memories[stream.device].overrun_latest(); });
  }
}

}  // namespace wick::sim

namespace wick::gpu::driver {

using namespace sim;

DeviceType type() { return DeviceType::Sim; }

int open(std::string& /*reason*/) {
  if (const char* bytes = std::getenv("WICK_SIM_MEMORY")) {
    controls().memory_bytes = std::strtoll(bytes, nullptr, 10);
  }
  controls().copy_on_foreign_stream = [](int device, void* to, const void* from, int64_t bytes) {
    copy(new_stream(device), to, from, bytes);
  };
  return kDevices;
}

std::string device_name(int /*device*/) { return "Simulated GPU"; }
int capability(int /*device*/) { return controls().capability; }

void* allocate(int device, int64_t bytes) {
  ++controls().waits;
  const std::scoped_lock lock(machine().mutex);
  return machine().memories[device].allocate(bytes, controls().memory_bytes);
}

void release(int device, void* memory) noexcept {
  ++controls().waits;
  const std::scoped_lock lock(machine().mutex);
  machine().memories[device].release(memory);
}

void* allocate_pinned(int device, int64_t bytes) {
  ++controls().waits;
  controls().pinned_through = device;
  return bytes <= int64_t{16} << 30 ? std::malloc(bytes) : nullptr;
}

void release_pinned(int /*device*/, void* memory) noexcept {
  ++controls().waits;
  std::free(memory);
}

int64_t free_bytes(int device) {
  const std::scoped_lock lock(machine().mutex);
  return std::max<int64_t>(controls().memory_bytes - machine().memories[device].held(), 0);
}

void lend(Stream stream, void* block, int64_t bytes) {
  const std::scoped_lock lock(machine().mutex);
  Machine::add(stream, [=] { machine().memories[stream.device].prepare(block, bytes); });
}

void inspect(Stream stream, const void* address) {
  const std::scoped_lock lock(machine().mutex);
  const Memory& memory = machine().memories[stream.device];
  if (!memory.contains(address)) {
    fail(ErrorKind::Device, "a kernel on sim:{} was given memory from elsewhere", stream.device);
  }
  Machine::add(stream, [&memory, address, op = host().running_op()] {
    if (memory.has_intact_guards(address)) return;
    fail(ErrorKind::Device, "{} wrote outside a buffer", op != nullptr ? op : "a kernel");
  });
}

Stream new_stream(int device) {
  const std::scoped_lock lock(machine().mutex);
  std::vector<StreamState*>& spare = machine().spare_queues;
  if (spare.empty()) spare.push_back(&machine().queues.emplace_back());
  spare.back()->device = device;
  const Stream stream{device, spare.back()};
  spare.pop_back();
  return stream;
}

void discard(Stream stream) noexcept {
  const std::scoped_lock lock(machine().mutex);
  machine().spare_queues.push_back(static_cast<StreamState*>(stream.handle));
}

void synchronize(Stream stream) {
  ++controls().waits;
  const std::scoped_lock lock(machine().mutex);
  StreamState& queue = uncaptured(stream);
  machine().run(queue, queue.end());
}

void synchronize_device(int device) {
  ++controls().waits;
  const std::scoped_lock lock(machine().mutex);
  for (StreamState& queue : machine().queues) {
    if (queue.device == device) machine().run(uncaptured({device, &queue}), queue.end());
  }
}

void connect(int /*from*/, int /*to*/) {}

void copy(Stream stream, void* to, const void* from, int64_t bytes) {
  enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

Event record(Stream stream, bool timed) {
  const std::scoped_lock lock(machine().mutex);
  StreamState& queue = uncaptured(stream);
  const auto time = timed ? std::make_shared<Clock::time_point>() : nullptr;
  if (timed) queue.pending.emplace_back([time] { *time = Clock::now(); });
  return {stream.device, new EventState{&queue, queue.end(), time}};
}

void discard(Event event) noexcept { delete &state_of(event); }

bool has_passed(Event event) {
  const std::scoped_lock lock(machine().mutex);
  const EventState& point = state_of(event);
  StreamState& queue = *point.queue;
  if (queue.started >= point.position) return true;
  if (++queue.polls > kMostPolls) machine().run(queue, point.position);
  return false;
}

void synchronize(Event event) {
  ++controls().waits;
  const std::scoped_lock lock(machine().mutex);
  machine().run(*state_of(event).queue, state_of(event).position);
}

void hold_until(Stream stream, Event event) {
  const std::scoped_lock lock(machine().mutex);
  uncaptured(stream).pending.emplace_back(
      [point = state_of(event)] { point.queue->run_to(point.position); });
}

double milliseconds_between(Event start, Event end) {
  const auto elapsed = *state_of(end).time - *state_of(start).time;
  return std::chrono::duration<double, std::milli>(elapsed).count();
}

void begin_capture(Stream stream) {
  const std::scoped_lock lock(machine().mutex);
  uncaptured(stream).capture = std::make_unique<Graph>();
}

void* end_capture(Stream stream) {
  const std::scoped_lock lock(machine().mutex);
  return static_cast<StreamState*>(stream.handle)->capture.release();
}

void launch_graph(Stream stream, void* graph) {
  enqueue(stream, [graph] {
    for (const Work& work : *static_cast<const Graph*>(graph)) work();
  });
}

void discard_graph(int /*device*/, void* graph) noexcept { delete static_cast<Graph*>(graph); }

int64_t most_convolution_elements() { return controls().most_convolution_elements; }

}  // namespace wick::gpu::driver
