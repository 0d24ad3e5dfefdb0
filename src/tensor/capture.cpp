#include "tensor/capture.hpp"

#include <wick/graph.hpp>

#include "base/fail.hpp"
#include "tensor/make.hpp"

namespace wick {

namespace detail {

static constexpr int64_t kMostLive = 256;

Capture::Capture(Device device, const std::function<void()>& step) : device_(device) {
  static constinit std::atomic<std::uint32_t> count = 0;
  id_ = ++count;
  {
    const Op op("Graph");
    refuse_in_capture("another graph");
    if (!step) fail(ErrorKind::Value, "the step is empty");
    kernel::Accelerator& accelerator = accelerator_of(device);
    live_ = allocate({kMostLive, 2}, DType::Int64, device);
    recording_ = accelerator.record(device.index());
  }
  {
    const Override capturing(thread_state().capture, this);
    const Override marking(thread_state().capture_id, id_);
    step();
  }
  const Op op("Graph");
  recording_->finish();
}

Capture::~Capture() = default;

void Capture::keep(const Tensor& tensor, Device device, bool written) {
  if (device != device_) {
    fail(ErrorKind::Device, "a graph on {} cannot capture work on {}", device_, device);
  }
  // A tensor that was allocated during the capture lies in the graph's private memory pool.
  const Ref<Storage>& storage = impl(tensor).storage;
  if (storage->capture_id == id_) return;
  Kept& kept = kept_[storage.get()];
  kept = {storage, kept.written || written};
}

Tensor Capture::live(std::function<Live()> read) {
  if (std::ssize(readers_) == kMostLive) {
    fail(ErrorKind::Value, "a graph can hold {} generators and optimizer steps at most", kMostLive);
  }
  readers_.push_back(std::move(read));
  return alias(live_, {{2}, {1}, 2 * (std::ssize(readers_) - 1)});
}

void Capture::replay() {
  refuse_in_capture("another graph");
  check_cancellation();
  if (!readers_.empty()) {
    std::vector<Live> values;
    for (const std::function<Live()>& read : readers_) values.push_back(read());
    accelerator_of(device_).copy({device_.index(), impl(live_).storage->data},
                                 {kernel::Place::kHost, values.data()},
                                 std::ssize(values) * int64_t{sizeof(Live)}, false);
  }
  for (const auto& [address, kept] : kept_) {
    if (kept.written) kept.storage->log.writes.fetch_add(1, std::memory_order_relaxed);
  }
  recording_->replay();
}

OutsideCapture::OutsideCapture()
    : paused_(std::exchange(thread_state().capture, nullptr)),
      id_(std::exchange(thread_state().capture_id, 0)) {
  if (paused_ != nullptr) paused_->recording_->set_paused(true);
}

OutsideCapture::~OutsideCapture() {
  if (paused_ != nullptr) paused_->recording_->set_paused(false);
  thread_state().capture = paused_;
  thread_state().capture_id = id_;
}

}  // namespace detail

void refuse_in_capture(const char* action) {
  if (thread_state().capture != nullptr) {
    fail(ErrorKind::Device, "a graph cannot capture {}: do it between replays", action);
  }
}

Graph::Graph(Device device, const std::function<void()>& step)
    : capture_(std::make_unique<Capture>(device, step)) {}

Graph::Graph(Graph&&) noexcept = default;
Graph& Graph::operator=(Graph&&) noexcept = default;
Graph::~Graph() = default;

void Graph::replay() {
  const Op op("replay");
  if (!capture_) fail(ErrorKind::Value, "the graph has been moved from");
  capture_->replay();
}

}  // namespace wick
