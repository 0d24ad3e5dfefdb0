#include <wick/stream.hpp>

#include "base/fail.hpp"
#include "tensor/capture.hpp"
#include "tensor/devices.hpp"

namespace wick {
namespace {

constexpr const char* kWait = "a wait for the device";
constexpr const char* kStreams = "streams or events";

kernel::Stream queue_of(const Stream& stream) {
  return {stream.device().index(), stream.native_handle()};
}

void check_same_type(Device a, Device b) {
  if (a.type() != b.type()) fail(ErrorKind::Device, "{} cannot use an event of {}", a, b);
}

}  // namespace

void synchronize(Device device) {
  const Op op("synchronize");
  if (device.is_cpu()) return;
  refuse_in_capture(kWait);
  accelerator_of(device).synchronize(device.index());
}

bool Event::query() const {
  const Op op("query");
  return marker_->has_passed();
}

void Event::synchronize() const {
  const Op op("synchronize");
  refuse_in_capture(kWait);
  marker_->wait();
}

double Event::elapsed_time(const Event& end) const {
  const Op op("elapsed_time");
  if (!timed_ || !end.timed_) fail(ErrorKind::Value, "both events need enable_timing");
  if (device_ != end.device_) {
    fail(ErrorKind::Device, "the events are on different devices: {} and {}", device_, end.device_);
  }
  synchronize();
  end.synchronize();
  return marker_->milliseconds_to(*end.marker_);
}

Stream::Stream(Device device) : device_(device) {
  const Op op("Stream");
  handle_ = accelerator_of(device).new_stream(device.index()).handle;
}

Stream Stream::current(Device device) {
  const Op op("Stream");
  return {device, accelerator_of(device).current_stream(device.index()).handle};
}

void* Stream::native_handle() const { return handle_; }

bool Stream::query() const {
  const Op op("query");
  return record_event().query();
}

void Stream::synchronize() const {
  const Op op("synchronize");
  refuse_in_capture(kWait);
  accelerator_of(device_).synchronize(queue_of(*this));
}

Event Stream::record_event(const EventOptions& options) const {
  const Op op("record_event");
  refuse_in_capture(kStreams);
  return {device_, accelerator_of(device_).mark(queue_of(*this), options.enable_timing),
          options.enable_timing};
}

void Stream::wait_event(const Event& event) const {
  const Op op("wait_event");
  refuse_in_capture(kStreams);
  check_same_type(device_, event.device());
  accelerator_of(device_).hold_until(queue_of(*this), *event.marker_);
}

void Stream::wait_stream(const Stream& other) const {
  const Op op("wait_stream");
  wait_event(other.record_event());
}

StreamGuard::StreamGuard(const Stream& stream) : previous_(Stream::current(stream.device())) {
  const Op op("StreamGuard");
  refuse_in_capture(kStreams);
  accelerator_of(stream.device()).use_stream(queue_of(stream));
}

StreamGuard::~StreamGuard() { accelerator_of(previous_.device()).use_stream(queue_of(previous_)); }

}  // namespace wick
