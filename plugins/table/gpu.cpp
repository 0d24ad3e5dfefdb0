// The entry point of a GPU's plug-in. It exports the C++ interfaces through the C table.
#include "table/gpu.hpp"

#include "kernel/packing.hpp"
#include "table/collectives.hpp"

namespace wick::table {
namespace {

using kernel::reporting_to;
using MarkerHandle = std::shared_ptr<kernel::Marker>;

/// The library updates this copy whenever it changes its own.
constinit kernel::Switches switches;

kernel::Accelerator& accelerator_at(void* self) { return *static_cast<kernel::Accelerator*>(self); }
kernel::Marker& marker_at(void* marker) { return **static_cast<MarkerHandle*>(marker); }
kernel::Recording& recording_at(void* handle) { return *static_cast<kernel::Recording*>(handle); }

wick_plugin_stream packed(kernel::Stream stream) { return {stream.device, stream.handle}; }
kernel::Stream unpacked(wick_plugin_stream stream) { return {stream.device, stream.handle}; }

void* open(const wick_plugin_host* given, wick_plugin_error* error) {
  kernel::Host host{};
  host.type = static_cast<DeviceType>(given->device_type);
  host.running_op = given->running_op;
  host.switches = &switches;
  host.driver_version = given->driver_version;
  return reporting_to(error, [&] { return gpu::open_accelerator(host); });
}

void set_switches(wick_plugin_switches given) {
  const auto [matmul_tf32, cudnn_tf32, cudnn_benchmark, cudnn_deterministic] = given;
  switches.matmul_tf32 = matmul_tf32;
  switches.cudnn_tf32 = cudnn_tf32;
  switches.cudnn_benchmark = cudnn_benchmark;
  switches.cudnn_deterministic = cudnn_deterministic;
}

int device_count(void* self) { return accelerator_at(self).device_count(); }

void device_name(void* self, int device, char* name, int64_t capacity, wick_plugin_error* error) {
  const std::string whole =
      reporting_to(error, [&] { return accelerator_at(self).device_name(device); });
  name[whole.copy(name, capacity - 1)] = '\0';
}

void* allocate(void* self, int device, int64_t bytes, wick_plugin_error* error) {
  return reporting_to(error, [&] { return accelerator_at(self).allocate(device, bytes); });
}

void release(void* self, int device, void* memory, int64_t bytes) {
  accelerator_at(self).release(device, memory, bytes);
}

void* allocate_pinned(void* self, int64_t bytes, wick_plugin_error* error) {
  return reporting_to(error, [&] { return accelerator_at(self).allocate_pinned(bytes); });
}

void release_pinned(void* self, void* memory) { accelerator_at(self).release_pinned(memory); }

wick_plugin_memory memory_stats(void* self, int device, wick_plugin_error* error) {
  const auto [allocated, peak, cached, packed_weights] =
      reporting_to(error, [&] { return accelerator_at(self).memory_stats(device); });
  return {allocated, peak, cached, packed_weights};
}

void reset_peak(void* self, int device, wick_plugin_error* error) {
  reporting_to(error, [&] { accelerator_at(self).reset_peak(device); });
}

void empty_cache(void* self, int device, wick_plugin_error* error) {
  reporting_to(error, [&] { accelerator_at(self).empty_cache(device); });
}

void set_cache_limit(void* self, int device, int64_t bytes, wick_plugin_error* error) {
  reporting_to(error, [&] { accelerator_at(self).set_cache_limit(device, bytes); });
}

bool supports(void* self, const std::uint8_t* kernel, int dtype, wick_plugin_error* error) {
  return reporting_to(error, [&] {
    return accelerator_at(self).supports(kernel::unpack_kernel(kernel), static_cast<DType>(dtype));
  });
}

void launch(void* self, int device, const std::uint8_t* kernel, const wick_plugin_view* given,
            int64_t outputs, int64_t inputs, wick_plugin_error* error) {
  reporting_to(error, [&] {
    kernel::OperandBuffer<kernel::View> views(outputs + inputs);
    for (int64_t i = 0; i < outputs + inputs; ++i) views.push_back(kernel::unpack_view(given[i]));
    const std::span all(views.data(), outputs + inputs);
    accelerator_at(self).launch(device, kernel::unpack_kernel(kernel),
                                {all.first(outputs), all.last(inputs)});
  });
}

void copy(void* self, int to_device, void* to, int from_device, void* from, int64_t bytes,
          bool non_blocking, wick_plugin_error* error) {
  reporting_to(error, [&] {
    accelerator_at(self).copy({to_device, to}, {from_device, from}, bytes, non_blocking);
  });
}

wick_plugin_stream new_stream(void* self, int device, wick_plugin_error* error) {
  return reporting_to(error, [&] { return packed(accelerator_at(self).new_stream(device)); });
}

wick_plugin_stream current_stream(void* self, int device, wick_plugin_error* error) {
  return reporting_to(error, [&] { return packed(accelerator_at(self).current_stream(device)); });
}

void use_stream(void* self, wick_plugin_stream stream) {
  accelerator_at(self).use_stream(unpacked(stream));
}

void synchronize_stream(void* self, wick_plugin_stream stream, wick_plugin_error* error) {
  reporting_to(error, [&] { accelerator_at(self).synchronize(unpacked(stream)); });
}

void synchronize_device(void* self, int device, wick_plugin_error* error) {
  reporting_to(error, [&] { accelerator_at(self).synchronize(device); });
}

void drain(void* self, int device) { accelerator_at(self).drain(device); }

void* mark(void* self, wick_plugin_stream stream, bool timed, wick_plugin_error* error) {
  return reporting_to(
      error, [&] { return new MarkerHandle(accelerator_at(self).mark(unpacked(stream), timed)); });
}

void hold_until(void* self, wick_plugin_stream stream, void* marker, wick_plugin_error* error) {
  reporting_to(error,
               [&] { accelerator_at(self).hold_until(unpacked(stream), marker_at(marker)); });
}

bool has_passed(void* marker, wick_plugin_error* error) {
  return reporting_to(error, [&] { return marker_at(marker).has_passed(); });
}

void wait(void* marker, wick_plugin_error* error) {
  reporting_to(error, [&] { marker_at(marker).wait(); });
}

double milliseconds_between(void* start, void* end, wick_plugin_error* error) {
  return reporting_to(error, [&] { return marker_at(start).milliseconds_to(marker_at(end)); });
}

void free_marker(void* marker) { delete static_cast<MarkerHandle*>(marker); }

void* record(void* self, int device, wick_plugin_error* error) {
  return reporting_to(error, [&] { return accelerator_at(self).record(device).release(); });
}

void set_paused(void* recording, bool paused) { recording_at(recording).set_paused(paused); }

void finish(void* recording, wick_plugin_error* error) {
  reporting_to(error, [&] { recording_at(recording).finish(); });
}

void replay(void* recording, wick_plugin_error* error) {
  reporting_to(error, [&] { recording_at(recording).replay(); });
}

void free_recording(void* recording) { delete &recording_at(recording); }

void check_transport(wick_plugin_error* error) {
  reporting_to(error, [] { gpu::check_transport(); });
}

void* open_transport(const wick_plugin_team* team, wick_plugin_error* error) {
  const auto share = [team](std::span<std::byte> bytes) {
    kernel::call_across(team->share, team->context, bytes.data(), std::ssize(bytes));
  };
  return reporting_to(error, [&] {
    const auto [device, stream] = team->stream;
    return gpu::open_transport({team->rank, team->size, device, stream, share}).release();
  });
}

constexpr wick_plugin_accelerator kAccelerator{
    .open = open,
    .set_switches = set_switches,
    .device_count = device_count,
    .device_name = device_name,
    .allocate = allocate,
    .release = release,
    .allocate_pinned = allocate_pinned,
    .release_pinned = release_pinned,
    .memory_stats = memory_stats,
    .reset_peak = reset_peak,
    .empty_cache = empty_cache,
    .set_cache_limit = set_cache_limit,
    .supports = supports,
    .launch = launch,
    .copy = copy,
    .new_stream = new_stream,
    .current_stream = current_stream,
    .use_stream = use_stream,
    .synchronize_stream = synchronize_stream,
    .synchronize_device = synchronize_device,
    .drain = drain,
    .mark = mark,
    .hold_until = hold_until,
    .has_passed = has_passed,
    .wait = wait,
    .milliseconds_between = milliseconds_between,
    .free_marker = free_marker,
    .record = record,
    .set_paused = set_paused,
    .finish = finish,
    .replay = replay,
    .free_recording = free_recording,
};

constexpr wick_plugin_gpu_transport kGpuTransport{
    .check = check_transport, .open = open_transport, .collectives = kCollectives};

constexpr wick_plugin kPlugin{.table_version = WICK_PLUGIN_TABLE_VERSION,
                              .release = WICK_VERSION,
                              .fingerprint = WICK_PLUGIN_FINGERPRINT,
                              .accelerator = &kAccelerator,
                              .gpu_transport = &kGpuTransport,
                              .network = nullptr};

}  // namespace
}  // namespace wick::table

const wick_plugin* wick_plugin_table() { return &wick::table::kPlugin; }
