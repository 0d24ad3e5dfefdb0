/* The table that a plug-in exports. It is plain C, because the library and a plug-in may have
   different C++ runtimes: no exception crosses it, and each side frees only what it allocated.

   It is private to a release. Each function mirrors a method of plugin.hpp or transport.hpp, which
   say what it means. Enumerations cross as their C++ values. */
#ifndef WICK_KERNEL_PLUGIN_TABLE_H
#define WICK_KERNEL_PLUGIN_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <wick/version.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Increase this with any change to the structs below. */
#define WICK_PLUGIN_TABLE_VERSION 1

/* The kind that stands for std::bad_alloc. The others are those of wick::ErrorKind. */
#define WICK_PLUGIN_BAD_ALLOC 0

/* A function that can fail takes this last. If it fails, it calls `report` before it returns, and
   its result means nothing. `report` copies the message. */
struct wick_plugin_error {
  void (*report)(struct wick_plugin_error* self, int32_t kind, const char* message);
};

struct wick_plugin_view {
  void* data;
  const int64_t* sizes;
  const int64_t* strides;
  int64_t count;
  uint8_t rank;
  uint8_t dtype;
  bool contiguous;
  bool present;
  bool on_host;
};

struct wick_plugin_stream {
  int32_t device;
  void* handle;
};

struct wick_plugin_memory {
  int64_t allocated_bytes;
  int64_t peak_allocated_bytes;
  int64_t cached_bytes;
  int64_t packed_bytes;
};

struct wick_plugin_switches {
  bool matmul_tf32;
  bool cudnn_tf32;
  bool cudnn_benchmark;
  bool cudnn_deterministic;
};

struct wick_plugin_host {
  int32_t device_type;
  int32_t driver_version;
  const char* (*running_op)(void);
};

/* A kind of device. `self` is what `open` returned, and a kernel is the bytes of packing.hpp. */
struct wick_plugin_accelerator {
  /* Fails if no device can be used. */
  void* (*open)(const struct wick_plugin_host* host, struct wick_plugin_error*);
  void (*set_switches)(struct wick_plugin_switches switches);
  int32_t (*device_count)(void* self);
  /* Writes at most `capacity` bytes, of which the last is 0. */
  void (*device_name)(void* self, int32_t device, char* name, int64_t capacity,
                      struct wick_plugin_error*);

  void* (*allocate)(void* self, int32_t device, int64_t bytes, struct wick_plugin_error*);
  void (*release)(void* self, int32_t device, void* memory, int64_t bytes);
  void* (*allocate_pinned)(void* self, int64_t bytes, struct wick_plugin_error*);
  void (*release_pinned)(void* self, void* memory);
  struct wick_plugin_memory (*memory_stats)(void* self, int32_t device, struct wick_plugin_error*);
  void (*reset_peak)(void* self, int32_t device, struct wick_plugin_error*);
  void (*empty_cache)(void* self, int32_t device, struct wick_plugin_error*);
  void (*set_cache_limit)(void* self, int32_t device, int64_t bytes, struct wick_plugin_error*);

  bool (*supports)(void* self, const uint8_t* kernel, int32_t dtype, struct wick_plugin_error*);
  /* `views` has the outputs, and then the inputs. */
  void (*launch)(void* self, int32_t device, const uint8_t* kernel,
                 const struct wick_plugin_view* views, int64_t outputs, int64_t inputs,
                 struct wick_plugin_error*);
  void (*copy)(void* self, int32_t to_device, void* to, int32_t from_device, void* from,
               int64_t bytes, bool non_blocking, struct wick_plugin_error*);

  struct wick_plugin_stream (*new_stream)(void* self, int32_t device, struct wick_plugin_error*);
  struct wick_plugin_stream (*current_stream)(void* self, int32_t device,
                                              struct wick_plugin_error*);
  void (*use_stream)(void* self, struct wick_plugin_stream stream);
  void (*synchronize_stream)(void* self, struct wick_plugin_stream stream,
                             struct wick_plugin_error*);
  void (*synchronize_device)(void* self, int32_t device, struct wick_plugin_error*);
  void (*drain)(void* self, int32_t device);

  void* (*mark)(void* self, struct wick_plugin_stream stream, bool timed,
                struct wick_plugin_error*);
  void (*hold_until)(void* self, struct wick_plugin_stream stream, void* marker,
                     struct wick_plugin_error*);
  bool (*has_passed)(void* marker, struct wick_plugin_error*);
  void (*wait)(void* marker, struct wick_plugin_error*);
  double (*milliseconds_between)(void* start, void* end, struct wick_plugin_error*);
  void (*free_marker)(void* marker);

  void* (*record)(void* self, int32_t device, struct wick_plugin_error*);
  void (*set_paused)(void* recording, bool paused);
  void (*finish)(void* recording, struct wick_plugin_error*);
  void (*replay)(void* recording, struct wick_plugin_error*);
  void (*free_recording)(void* recording);
};

/* `self` is what a network's `join` returned, or a GPU transport's `open`. */
struct wick_plugin_collectives {
  void (*all_reduce)(void* self, void* data, int64_t count, int32_t dtype, int32_t how,
                     struct wick_plugin_error*);
  void (*reduce_scatter)(void* self, void* to, const void* from, int64_t count, int32_t dtype,
                         int32_t how, struct wick_plugin_error*);
  void (*broadcast)(void* self, void* data, int64_t bytes, int32_t root, struct wick_plugin_error*);
  void (*all_gather)(void* self, void* to, const void* from, int64_t bytes,
                     struct wick_plugin_error*);
  void (*free_transport)(void* self);
};

struct wick_plugin_place {
  int32_t rank;
  int32_t size;
  int32_t local_rank;
  int32_t host;
};

struct wick_plugin_notice {
  /* A hash of the full description, because `text` may be truncated. */
  uint64_t hash;
  char text[248];
};

struct wick_plugin_network {
  void* (*join)(struct wick_plugin_error*);
  struct wick_plugin_place (*place)(void* self);
  /* `all` has room for a notice from each rank. */
  bool (*exchange)(void* self, const struct wick_plugin_notice* own, struct wick_plugin_notice* all,
                   double seconds, struct wick_plugin_error*);
  void (*leave)(void* self, struct wick_plugin_error*);
  struct wick_plugin_collectives collectives;
};

struct wick_plugin_team {
  int32_t rank;
  int32_t size;
  struct wick_plugin_stream stream;
  /* These two last only until `open` returns. */
  void (*share)(const void* context, void* data, int64_t bytes, struct wick_plugin_error*);
  const void* context;
};

struct wick_plugin_gpu_transport {
  /* Fails if the transport is unavailable. Unlike `open`, it waits for no other rank. */
  void (*check)(struct wick_plugin_error*);
  void* (*open)(const struct wick_plugin_team* team, struct wick_plugin_error*);
  struct wick_plugin_collectives collectives;
};

struct wick_plugin {
  /* These two come first in every version, so that any library can say why it refuses a table. */
  int32_t table_version;
  const char* release;
  /* A hash of the headers that give the table's bytes their meaning. It tells apart two builds
     from between releases, which have the same release number. */
  const char* fingerprint;

  /* A GPU's plug-in has the first two, and MPI's has the third. The rest are null. */
  const struct wick_plugin_accelerator* accelerator;
  const struct wick_plugin_gpu_transport* gpu_transport;
  const struct wick_plugin_network* network;
};

/* A plug-in's entry point. It starts nothing, and the table lasts as long as the process. */
WICK_API const struct wick_plugin* wick_plugin_table(void);

#ifdef __cplusplus
}
#endif

#endif
