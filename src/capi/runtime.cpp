#include <wick/runtime.hpp>

#include "capi/arguments.hpp"
#include "tensor/devices.hpp"

using namespace wick;
using namespace wick::capi;

const char* wick_version() { return version().data(); }

wick_error* wick_check_version(int64_t major, int64_t minor) {
  return guard([&] {
    if (std::pair(major, minor) >
        std::pair<int64_t, int64_t>(WICK_VERSION_MAJOR, WICK_VERSION_MINOR)) {
      fail(ErrorKind::Value,
           "this program needs Wick {}.{} or later, but the library is {}: install a newer one",
           major, minor, version());
    }
  });
}

wick_error* wick_cpu_target(const char** name) {
  return guard("cpu_target", name, [] { return cpu_target().data(); });
}

wick_error* wick_element_size(wick_dtype dtype, int64_t* bytes) {
  return guard("element_size", bytes, [&] { return element_size(dtype_from(dtype)); });
}

wick_error* wick_promote_types(wick_dtype a, wick_dtype b, wick_dtype* result) {
  return guard("promote_types", result, [&] {
    return static_cast<wick_dtype>(promote_types(dtype_from(a), dtype_from(b)));
  });
}

wick_error* wick_get_num_threads(int64_t* count) {
  return guard("get_num_threads", count, get_num_threads);
}

wick_error* wick_set_num_threads(int64_t count) {
  return guard(
      [&] { set_num_threads(static_cast<int>(std::clamp<int64_t>(count, INT32_MIN, INT32_MAX))); });
}

wick_error* wick_get_memory_stats(wick_device device, wick_memory_stats* stats) {
  return guard("memory_stats", [&] {
    const MemoryStats now = memory_stats(device_from(device));
    // Counting handles locks every shard, so it is skipped if the caller's struct ends before that
    // member.
    const bool counts = required(stats, "stats").size > offsetof(wick_memory_stats, live_handles);
    wick_memory_stats values{0,
                             now.allocated_bytes,
                             now.peak_allocated_bytes,
                             now.cached_bytes,
                             now.packed_bytes,
                             counts ? live_handles() : 0};
    fill_known(*stats, values);
  });
}

int64_t wick_total_allocated_bytes() { return total_allocated_bytes(); }

wick_error* wick_reset_peak_memory_stats(wick_device device) {
  return guard([&] { reset_peak_memory_stats(device_from(device)); });
}

wick_error* wick_empty_cache(wick_device device) {
  return guard([&] { empty_cache(device_from(device)); });
}

wick_error* wick_set_cache_limit(int64_t bytes, wick_device device) {
  return guard([&] { set_cache_limit(bytes, device_from(device)); });
}

wick_error* wick_devices(wick_ints* devices) {
  return guard("devices", devices, [] {
    const std::vector<Device> all = wick::devices();
    auto* codes = static_cast<wick_device*>(new_buffer(all.size() * sizeof(wick_device)));
    std::ranges::transform(all, codes, code_of);
    return wick_ints{codes, std::ssize(all)};
  });
}

wick_error* wick_check_device(wick_device device) {
  return guard([&] { backend_of(device_from(device)); });
}

wick_error* wick_parse_device(const char* text, wick_device* device) {
  return guard(nullptr, device,
               [&] { return code_of(Device::parse(required_text(text, "the text"))); });
}

wick_error* wick_device_name(wick_device device, const char** name) {
  return guard("device_name", name, [&] { return new_text(device_name(device_from(device))); });
}

int64_t wick_cuda_device_count() { return cuda::device_count(); }
wick_bool wick_cudnn_is_available() { return cuda::cudnn_is_available() ? 1 : 0; }

wick_bool wick_matmul_allow_tf32() { return cuda::matmul_allow_tf32() ? 1 : 0; }
void wick_set_matmul_allow_tf32(wick_bool enabled) { cuda::set_matmul_allow_tf32(enabled != 0); }
wick_bool wick_cudnn_allow_tf32() { return cuda::cudnn_allow_tf32() ? 1 : 0; }
void wick_set_cudnn_allow_tf32(wick_bool enabled) { cuda::set_cudnn_allow_tf32(enabled != 0); }
wick_bool wick_cudnn_benchmark() { return cuda::cudnn_benchmark() ? 1 : 0; }
void wick_set_cudnn_benchmark(wick_bool enabled) { cuda::set_cudnn_benchmark(enabled != 0); }
wick_bool wick_cudnn_deterministic() { return cuda::cudnn_deterministic() ? 1 : 0; }
void wick_set_cudnn_deterministic(wick_bool enabled) {
  cuda::set_cudnn_deterministic(enabled != 0);
}

wick_error* wick_generator_new(uint64_t seed, wick_generator* generator) {
  return guard("generator_new", generator,
               [&] { return new_handle(std::make_shared<Generator>(seed)); });
}

wick_error* wick_generator_get_state(wick_generator generator, uint64_t* seed, uint64_t* offset) {
  return guard("get_state", seed, [&] {
    const GeneratorState state = generator_at(generator).get_state();
    required(offset, "the offset") = state.offset;
    return state.seed;
  });
}

wick_error* wick_generator_set_state(wick_generator generator, uint64_t seed, uint64_t offset) {
  return guard("set_state", [&] { generator_at(generator).set_state({seed, offset}); });
}

wick_error* wick_manual_seed(uint64_t seed) { return wick_generator_set_state(0, seed, 0); }
