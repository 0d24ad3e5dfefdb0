/* Versions, threads, memory, devices and the profiler. Include wick.h instead of this header. */
#ifndef WICK_C_RUNTIME_H
#define WICK_C_RUNTIME_H

WICK_API const char* wick_version(void);
/* The vector instructions in use: "avx512", "avx2", "neon" or "portable". Do not free the name. */
WICK_API wick_error* wick_cpu_target(const char** name);
/* Fails if the library is older than this version. Pass WICK_VERSION_MAJOR and
 * WICK_VERSION_MINOR. */
WICK_API wick_error* wick_check_version(int64_t major, int64_t minor);

/* Frees a handle of any kind, or does nothing for 0. The object stays alive while anything else
 * uses it. */
WICK_API wick_error* wick_free(wick_handle handle);
/* Frees a string or an array that the library returned. */
WICK_API void wick_buffer_free(const void* buffer);

WICK_API wick_error* wick_get_num_threads(int64_t* count);
WICK_API wick_error* wick_set_num_threads(int64_t count);

typedef struct wick_memory_stats {
  size_t size;
  int64_t allocated_bytes;
  int64_t peak_allocated_bytes;
  int64_t cached_bytes;
  int64_t packed_bytes;
  /* The number of handles in the whole process that have not been freed. */
  int64_t live_handles;
} wick_memory_stats;

/* Set `stats->size` first. */
WICK_API wick_error* wick_get_memory_stats(wick_device device, wick_memory_stats* stats);
/* Returns the bytes allocated on the CPU and on all GPUs together. */
WICK_API int64_t wick_total_allocated_bytes(void);
WICK_API wick_error* wick_reset_peak_memory_stats(wick_device device);
WICK_API wick_error* wick_empty_cache(wick_device device);
WICK_API wick_error* wick_set_cache_limit(int64_t bytes, wick_device device);

/* Lists the CPU, then each available GPU. Free the items with wick_buffer_free. */
WICK_API wick_error* wick_devices(wick_ints* devices);
/* Fails, and says why, if the device cannot be used. */
WICK_API wick_error* wick_check_device(wick_device device);
WICK_API wick_error* wick_parse_device(const char* text, wick_device* device);
/* Free the name with wick_buffer_free. */
WICK_API wick_error* wick_device_name(wick_device device, const char** name);
WICK_API int64_t wick_cuda_device_count(void);
WICK_API wick_bool wick_cudnn_is_available(void);

/* Of these switches, only cuDNN's TF32 is on by default. */
WICK_API wick_bool wick_matmul_allow_tf32(void);
WICK_API void wick_set_matmul_allow_tf32(wick_bool enabled);
WICK_API wick_bool wick_cudnn_allow_tf32(void);
WICK_API void wick_set_cudnn_allow_tf32(wick_bool enabled);
WICK_API wick_bool wick_cudnn_benchmark(void);
WICK_API void wick_set_cudnn_benchmark(wick_bool enabled);
WICK_API wick_bool wick_cudnn_deterministic(void);
WICK_API void wick_set_cudnn_deterministic(wick_bool enabled);

/* Creates a profile, which records time and memory by op. Any number of scopes, on any threads, may
 * record into it. */
WICK_API wick_error* wick_profile_new(wick_profile* profile);
/* Returns the op names, slowest first, and a float64 row for each: its calls, seconds and allocated
 * bytes. */
WICK_API wick_error* wick_profile_key_averages(wick_profile profile, wick_texts* names,
                                               wick_tensor* totals);
/* Free the text with wick_buffer_free. */
WICK_API wick_error* wick_profile_table(wick_profile profile, const char** text);
WICK_API wick_error* wick_profile_export_chrome_trace(wick_profile profile, const char* path);

#endif
