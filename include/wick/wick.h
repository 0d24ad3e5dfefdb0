/* Wick's C ABI, in C99. Symbols, numbers and layouts in it are fixed for good.
 *
 * - A function that can fail returns a wick_error, or NULL on success. Its outputs are then unset.
 * - Objects are handles: 64-bit values, of which 0 is none. A freed or forged one is an error.
 * - Inputs are borrowed, and outputs are owned: end each with wick_free, or a tensor with a scope.
 * - A struct that may grow starts with its size. NULL stands for its defaults.
 * - Any thread may call any function. To change one object from two threads at once is a race. */
#ifndef WICK_WICK_H
#define WICK_WICK_H

#include <stddef.h>
#include <stdint.h>
#include <wick/version.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

typedef struct wick_error wick_error;

enum {
  WICK_ERROR_SHAPE = 1,
  WICK_ERROR_DTYPE = 2,
  WICK_ERROR_DEVICE = 3,
  WICK_ERROR_VALUE = 4,
  WICK_ERROR_INDEX = 5,
  WICK_ERROR_AUTOGRAD = 6,
  WICK_ERROR_MEMORY = 7,
  WICK_ERROR_IO = 8,
  WICK_ERROR_FORMAT = 9,
  WICK_ERROR_FREED = 10,
  WICK_ERROR_CANCELLED = 11
};

/* For a callback to return. The tag comes back in the error of the call that ran the callback. */
WICK_API wick_error* wick_error_new(int64_t kind, const char* message, uint64_t tag);
WICK_API int64_t wick_error_kind(const wick_error* error);
WICK_API const char* wick_error_message(const wick_error* error);
WICK_API uint64_t wick_error_tag(const wick_error* error);
WICK_API void wick_error_free(wick_error* error);

/* ---- Basic types. Members are all 8 bytes wide, so no struct has padding to grow into. ---- */

typedef int64_t wick_bool;

typedef uint64_t wick_handle;
typedef wick_handle wick_tensor;
typedef wick_handle wick_generator;
typedef wick_handle wick_flag;
typedef wick_handle wick_function;
typedef wick_handle wick_hook;
typedef wick_handle wick_state;
typedef wick_handle wick_module;
typedef wick_handle wick_optimizer;
typedef wick_handle wick_schedule;
typedef wick_handle wick_dataset;
typedef wick_handle wick_loader;
typedef wick_handle wick_epoch;
typedef wick_handle wick_scaler;
typedef wick_handle wick_stream;
typedef wick_handle wick_event;
typedef wick_handle wick_graph;
typedef wick_handle wick_closure;
typedef wick_handle wick_sampler;
typedef wick_handle wick_profile;
typedef wick_handle wick_data_parallel;

/* Leaves an optional dtype, device or integer to its default. */
#define WICK_DEFAULT INT64_MIN

typedef int64_t wick_dtype;
enum {
  WICK_UINT8 = 0,
  WICK_INT8 = 1,
  WICK_INT16 = 2,
  WICK_INT32 = 3,
  WICK_INT64 = 4,
  WICK_FLOAT16 = 5,
  WICK_FLOAT32 = 6,
  WICK_FLOAT64 = 7,
  WICK_COMPLEX32 = 8,
  WICK_COMPLEX64 = 9,
  WICK_COMPLEX128 = 10,
  WICK_BOOL = 11,
  WICK_BFLOAT16 = 15
};

/* WICK_CPU, or the index of a CUDA device. The simulated ones, for tests, count down from WICK_SIM.
 */
typedef int64_t wick_device;
enum { WICK_CPU = -1, WICK_SIM = -2 };

enum { WICK_MAX_DIMS = 64 };

typedef struct wick_ints {
  const int64_t* items;
  int64_t count;
} wick_ints;

/* As an output, each tensor is owned, and so is the array: give it to wick_buffer_free. */
typedef struct wick_tensors {
  const wick_tensor* items;
  int64_t count;
} wick_tensors;

/* As an output, one buffer holds the array and its strings: give `items` to wick_buffer_free. */
typedef struct wick_texts {
  const char* const* items;
  int64_t count;
} wick_texts;

/* For a call that takes lists, numbers or names of any kind. */
enum {
  WICK_VALUE_NONE = 0,      /* the default, or no tensor */
  WICK_VALUE_BOOL = 1,      /* integer */
  WICK_VALUE_INT = 2,       /* integer; also an enumeration's value */
  WICK_VALUE_FLOAT = 3,     /* real */
  WICK_VALUE_COMPLEX = 4,   /* real and imag */
  WICK_VALUE_TENSOR = 5,    /* integer holds the handle */
  WICK_VALUE_HANDLE = 6,    /* integer holds a handle of another kind */
  WICK_VALUE_DTYPE = 7,     /* integer */
  WICK_VALUE_DEVICE = 8,    /* integer */
  WICK_VALUE_LIST = 9,      /* items holds `integer` wick_value */
  WICK_VALUE_INTS = 10,     /* items holds `integer` int64_t */
  WICK_VALUE_TENSORS = 11,  /* items holds `integer` wick_tensor */
  WICK_VALUE_SLICE = 12,    /* items holds three wick_value: start, stop and step, or NONE */
  WICK_VALUE_NEW_AXIS = 13, /* in an index */
  WICK_VALUE_ELLIPSIS = 14, /* in an index */
  WICK_VALUE_TEXT = 15      /* items holds `integer` char; also an enumeration's value by name */
};

typedef struct wick_value {
  /* The parameter that an argument is for, or NULL for the next in order. */
  const char* name;
  int64_t kind;
  int64_t integer;
  double real;
  double imag;
  const void* items;
} wick_value;

typedef struct wick_values {
  const wick_value* items;
  int64_t count;
} wick_values;

static inline wick_value wick_value_of(int64_t kind, int64_t integer) {
  wick_value value = {NULL, kind, integer, 0, 0, NULL};
  return value;
}

static inline wick_value wick_int(int64_t number) { return wick_value_of(WICK_VALUE_INT, number); }

static inline wick_value wick_float(double number) {
  wick_value value = {NULL, WICK_VALUE_FLOAT, 0, number, 0, NULL};
  return value;
}

static inline wick_value wick_named(const char* name, wick_value value) {
  value.name = name;
  return value;
}

/* ---- The library ---- */

WICK_API const char* wick_version(void);
/* Fails if the library is older than that. Pass WICK_VERSION_MAJOR and WICK_VERSION_MINOR. */
WICK_API wick_error* wick_check_version(int64_t major, int64_t minor);

/* Ends a handle of any kind. 0 is allowed. What else still uses the object keeps it alive. */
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
  /* In the whole process. */
  int64_t live_handles;
} wick_memory_stats;

/* Set `stats->size` first. */
WICK_API wick_error* wick_get_memory_stats(wick_device device, wick_memory_stats* stats);
/* On the CPU and on every GPU together. */
WICK_API int64_t wick_total_allocated_bytes(void);
WICK_API wick_error* wick_reset_peak_memory_stats(wick_device device);
WICK_API wick_error* wick_empty_cache(wick_device device);
WICK_API wick_error* wick_set_cache_limit(int64_t bytes, wick_device device);

/* Fails, and says why, if the device cannot be used. */
WICK_API wick_error* wick_check_device(wick_device device);
WICK_API wick_error* wick_parse_device(const char* text, wick_device* device);
/* The name goes to wick_buffer_free. */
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

/* ---- Scopes. Each thread has a stack of its own. ---- */

enum { WICK_GRAD_INHERIT = 0, WICK_GRAD_OFF = 1, WICK_GRAD_ON = 2 };
enum { WICK_AUTOCAST_INHERIT = 0, WICK_AUTOCAST_OFF = 1, WICK_AUTOCAST_ON = 2 };

/* Zeros are the defaults. */
typedef struct wick_scope_options {
  size_t size;
  /* Leaves the tensors to the enclosing scope, where the default is to free them at the end. */
  wick_bool keep_tensors;
  int64_t grad_mode;
  /* The most threads that an op may use, or 0. */
  int64_t threads;
  /* Once it is set, ops fail with WICK_ERROR_CANCELLED. */
  wick_flag cancel;
  /* Any number, for wick_scope_tag. */
  uint64_t tag;
  /* Where ops on its device go. */
  wick_stream stream;
  /* For the type of autocast_device. A dtype of 0 is bfloat16 on the CPU and float16 on a GPU. */
  int64_t autocast;
  wick_device autocast_device;
  wick_dtype autocast_dtype;
  /* Where the scope's ops are recorded. */
  wick_profile profile;
} wick_scope_options;

WICK_API wick_error* wick_scope_begin(const wick_scope_options* options);
WICK_API wick_error* wick_scope_end(void);
/* The innermost tag on this thread that is not 0, or 0. */
WICK_API uint64_t wick_scope_tag(void);
WICK_API wick_bool wick_is_grad_enabled(void);

/* Whether the handle was made inside a scope that frees tensors. */
#define WICK_MADE_IN_SCOPE(handle) (((handle) >> 63) != 0)

/* Takes a tensor out of its scope. */
WICK_API wick_error* wick_tensor_keep(wick_tensor tensor);
/* Hands a tensor of the innermost scope to the enclosing one. Others stay where they are. `scoped`
 * may be NULL, and tells whether any scope has the tensor now. */
WICK_API wick_error* wick_tensor_escape(wick_tensor tensor, wick_bool* scoped);

WICK_API wick_error* wick_flag_new(wick_flag* flag);
WICK_API wick_error* wick_flag_set(wick_flag flag);

/* Time and memory by op, for any number of scopes on any threads to add to. */
WICK_API wick_error* wick_profile_new(wick_profile* profile);
/* The ops, slowest first, and a float64 row for each: its calls, seconds and allocated bytes. */
WICK_API wick_error* wick_profile_key_averages(wick_profile profile, wick_texts* names,
                                               wick_tensor* totals);
/* The text goes to wick_buffer_free. */
WICK_API wick_error* wick_profile_table(wick_profile profile, const char** text);
WICK_API wick_error* wick_profile_export_chrome_trace(wick_profile profile, const char* path);

/* ---- Tensors ---- */

typedef struct wick_tensor_info {
  size_t size;
  wick_dtype dtype;
  wick_device device;
  int64_t dim;
  int64_t numel;
  wick_bool requires_grad;
  wick_bool is_leaf;
  wick_bool is_contiguous;
  wick_bool is_read_only;
  wick_bool is_pinned;
  int64_t shape[WICK_MAX_DIMS];
  int64_t strides[WICK_MAX_DIMS];
} wick_tensor_info;

/* Set `info->size` first. */
WICK_API wick_error* wick_tensor_get_info(wick_tensor tensor, wick_tensor_info* info);
/* Another handle to the same tensor. */
WICK_API wick_error* wick_tensor_share(wick_tensor tensor, wick_tensor* result);
WICK_API wick_error* wick_tensor_to_string(wick_tensor tensor, const char** text);

/* A CPU tensor with a copy of row-major data. */
WICK_API wick_error* wick_tensor_from_data(const void* data, wick_ints shape, wick_dtype dtype,
                                           wick_tensor* result);
/* Both convert from or to `dtype`, in logical order. `count` must be the number of elements.
 * Writing is not recorded, so it works on a parameter. */
WICK_API wick_error* wick_tensor_read(wick_tensor tensor, void* data, int64_t count,
                                      wick_dtype dtype);
WICK_API wick_error* wick_tensor_write(wick_tensor tensor, const void* data, int64_t count,
                                       wick_dtype dtype);
/* The first element where it lies, which may be on a GPU, for as long as the handle lives. Follow
 * the strides from there. */
WICK_API wick_error* wick_tensor_data(wick_tensor tensor, wick_bool for_writing, void** data);

/* DLPack, with no copy. The pointers are to DLManagedTensorVersioned, and for the legacy functions
 * to DLManagedTensor. An import takes over the struct, and calls its deleter even if it fails.
 * On a GPU, an export waits for the current stream, and an import's values must be ready. */
WICK_API wick_error* wick_to_dlpack(wick_tensor tensor, void** managed);
WICK_API wick_error* wick_from_dlpack(void* managed, wick_tensor* result);
WICK_API wick_error* wick_to_dlpack_legacy(wick_tensor tensor, void** managed);
WICK_API wick_error* wick_from_dlpack_legacy(void* managed, wick_tensor* result);

/* In these, the generator 0 is the default one. */
WICK_API wick_error* wick_generator_new(uint64_t seed, wick_generator* generator);
WICK_API wick_error* wick_generator_get_state(wick_generator generator, uint64_t* seed,
                                              uint64_t* offset);
WICK_API wick_error* wick_generator_set_state(wick_generator generator, uint64_t seed,
                                              uint64_t offset);
WICK_API wick_error* wick_manual_seed(uint64_t seed);

/* ---- Ops, typed and by name ---- */

#include <wick/generated/ops.h>

typedef struct wick_parameter_info {
  size_t size;
  const char* name;
  /* As the op reference has it, such as "Tensor", "Operand", "Ints" or "optional<DType>". */
  const char* type;
  /* As text, or NULL for a parameter that is required. */
  const char* default_value;
  /* An option can be given by name only. */
  wick_bool is_option;
} wick_parameter_info;

typedef struct wick_op_info {
  size_t size;
  const char* name;
  const char* doc;
  /* "op", "view" or "in_place". */
  const char* kind;
  const char* result_type;
  int64_t parameter_count;
  const wick_parameter_info* const* parameters;
} wick_op_info;

/* An op's number holds for one build of the library only. */
WICK_API int64_t wick_op_count(void);
WICK_API wick_error* wick_op_find(const char* name, int64_t* number);
WICK_API wick_error* wick_op_get_info(int64_t number, const wick_op_info** info);

/* The result is a TENSOR, TENSORS whose items go to wick_buffer_free, a BOOL, or NONE for an op
 * that works in place. */
WICK_API wick_error* wick_call(const char* name, wick_values arguments, wick_value* result);
WICK_API wick_error* wick_call_number(int64_t number, wick_values arguments, wick_value* result);

/* ---- Callbacks ---- */

/* One call of a callback. It runs in a scope of its own, which has the handles below. */
typedef struct wick_frame {
  size_t size;
  /* A function's inputs or its outputs' gradients, or a hook's gradient. */
  wick_tensors inputs;
  /* For a function's backward: what forward saved. */
  wick_tensors saved;
  /* For a function: whether each input needs its gradient. */
  wick_ints needs_input_grad;
  /* For a data set: the example, and a stream for its augmentation. For a schedule: the step. */
  int64_t index;
  wick_generator generator;
  /* For a collation: how many examples the inputs hold, each with all its fields in turn. */
  int64_t examples;
} wick_frame;

/* Each adds one tensor, which may be 0: to the results, or to what backward will get. */
WICK_API wick_error* wick_frame_return(wick_frame* frame, wick_tensor tensor);
WICK_API wick_error* wick_frame_save(wick_frame* frame, wick_tensor tensor);
/* Adds a float64 tensor of one element to the results. */
WICK_API wick_error* wick_frame_return_number(wick_frame* frame, double number);

typedef struct wick_callback {
  size_t size;
  wick_error* (*call)(uintptr_t user, wick_frame* frame);
  /* May be NULL. It is called once, on any thread, even if the call that took this fails. */
  void (*release)(uintptr_t user);
  uintptr_t user;
} wick_callback;

/* A callback as a handle, for an argument such as lr_lambda or collate_fn. */
WICK_API wick_error* wick_closure_new(const wick_callback* callback, wick_closure* closure);

/* ---- Autograd ---- */

/* Zeros are the defaults. */
typedef struct wick_grad_options {
  size_t size;
  /* create_graph implies it. */
  wick_bool retain_graph;
  wick_bool create_graph;
  /* For wick_grad: gives 0, not an error, for an input that the outputs do not depend on. */
  wick_bool allow_unused;
} wick_grad_options;

/* A tensor of one element needs no gradient to start from. */
WICK_API wick_error* wick_backward(wick_tensor tensor, wick_tensor gradient,
                                   const wick_grad_options* options);
WICK_API wick_error* wick_grad(wick_tensors outputs, wick_tensors inputs, wick_tensors grad_outputs,
                               const wick_grad_options* options, wick_tensors* results);

WICK_API wick_error* wick_tensor_set_requires_grad(wick_tensor tensor, wick_bool requires_grad);
WICK_API wick_error* wick_tensor_detach_in_place(wick_tensor tensor);
WICK_API wick_error* wick_tensor_retain_grad(wick_tensor tensor);
/* 0 stands for no gradient. */
WICK_API wick_error* wick_tensor_get_grad(wick_tensor tensor, wick_tensor* gradient);
WICK_API wick_error* wick_tensor_set_grad(wick_tensor tensor, wick_tensor gradient);

/* The callback may return one tensor, which replaces the gradient. Freeing the hook's handle leaves
 * the hook in place. */
WICK_API wick_error* wick_tensor_register_hook(wick_tensor tensor, const wick_callback* callback,
                                               wick_hook* hook);
WICK_API wick_error* wick_hook_remove(wick_hook hook);

/* An op with a gradient of your own. `backward` returns one gradient for each input. */
WICK_API wick_error* wick_function_new(const char* name, const wick_callback* forward,
                                       const wick_callback* backward, wick_function* function);
WICK_API wick_error* wick_function_apply(wick_function function, wick_tensors inputs,
                                         wick_tensors* results);

/* Calls `function` on the inputs, and drops what it saved for backward. Backward calls it once
 * more, with the same random draws and autocast, so the handles that it uses must last until then.
 */
WICK_API wick_error* wick_checkpoint(const wick_callback* function, wick_tensors inputs,
                                     wick_tensors* results);

/* ---- Named tensors and files ---- */

#include <wick/io.h>

/* ---- Modules ---- */

/* `kind` is a layer's C++ name, such as "Conv2d", and the arguments are its constructor's, with the
 * options by name. "Sequential" takes a LIST of layers. "Module" is an empty one to add to. */
WICK_API wick_error* wick_module_new(const char* kind, wick_values arguments, wick_module* module);

enum { WICK_MEMBER_MODULE = 0, WICK_MEMBER_PARAMETER = 1, WICK_MEMBER_BUFFER = 2 };
WICK_API wick_error* wick_module_add(wick_module module, const char* name, int64_t role,
                                     wick_handle member);

WICK_API wick_error* wick_module_forward(wick_module layer, wick_tensor x, wick_tensor* result);
WICK_API wick_error* wick_module_parameters(wick_module module, wick_tensors* parameters);
WICK_API wick_error* wick_module_named_parameters(wick_module module, wick_state* state);
WICK_API wick_error* wick_module_named_buffers(wick_module module, wick_state* state);
WICK_API wick_error* wick_module_state(wick_module module, wick_state* state);
/* `arguments` may name strict and assign. Either output may be NULL. */
WICK_API wick_error* wick_module_load_state(wick_module module, wick_state state,
                                            wick_values arguments, wick_texts* missing_keys,
                                            wick_texts* unexpected_keys);
/* Moves each floating tensor that share of the way to the state's, and copies the others. */
WICK_API wick_error* wick_module_blend_state(wick_module module, wick_state state, double share);
WICK_API wick_error* wick_module_train(wick_module module, wick_bool training);
WICK_API wick_error* wick_module_is_training(wick_module module, wick_bool* training);
WICK_API wick_error* wick_module_set_requires_grad(wick_module module, wick_bool requires_grad);
/* Either may be WICK_DEFAULT, for no change. */
WICK_API wick_error* wick_module_to(wick_module module, wick_device device, wick_dtype dtype);

#include <wick/nn.h>
#include <wick/table.h>

/* ---- Optimizers ---- */

/* "SGD", "Adam", "AdamW", "RMSprop" or "Adagrad", with the options by name. */
WICK_API wick_error* wick_optimizer_new(const char* kind, wick_tensors parameters,
                                        wick_values arguments, wick_optimizer* optimizer);
WICK_API wick_error* wick_optimizer_step(wick_optimizer optimizer);
WICK_API wick_error* wick_optimizer_zero_grad(wick_optimizer optimizer);
/* The first group's rate, and that of all groups. */
WICK_API wick_error* wick_optimizer_get_lr(wick_optimizer optimizer, double* lr);
WICK_API wick_error* wick_optimizer_set_lr(wick_optimizer optimizer, double lr);

/* The options that `arguments` does not name are those that the optimizer was made with. */
WICK_API wick_error* wick_optimizer_add_param_group(wick_optimizer optimizer,
                                                    wick_tensors parameters, wick_values arguments);
WICK_API wick_error* wick_optimizer_group_count(wick_optimizer optimizer, int64_t* count);
WICK_API wick_error* wick_optimizer_get_group_lr(wick_optimizer optimizer, int64_t group,
                                                 double* lr);
WICK_API wick_error* wick_optimizer_set_group_lr(wick_optimizer optimizer, int64_t group,
                                                 double lr);

/* The state shares the optimizer's buffers. A load that fails changes nothing. */
WICK_API wick_error* wick_optimizer_state(wick_optimizer optimizer, wick_state* state);
WICK_API wick_error* wick_optimizer_load_state(wick_optimizer optimizer, wick_state state);

/* `arguments` may name norm_type and error_if_nonfinite. `norm` is that from before the clipping.
 */
WICK_API wick_error* wick_clip_grad_norm_(wick_tensors parameters, double max_norm,
                                          wick_values arguments, wick_tensor* norm);
WICK_API wick_error* wick_clip_grad_value_(wick_tensors parameters, double clip_value);

/* `kind` is a schedule's C++ name, such as "StepLR", and the arguments are its constructor's, with
 * the options by name. A LIST gives milestones, schedules, or a value for each group. A function is
 * a closure that returns one number for its frame's index. */
WICK_API wick_error* wick_schedule_new(const char* kind, wick_optimizer optimizer,
                                       wick_values arguments, wick_schedule* schedule);
WICK_API wick_error* wick_schedule_step(wick_schedule schedule);
/* The step of "ReduceLROnPlateau". */
WICK_API wick_error* wick_schedule_step_metric(wick_schedule schedule, double metric);
WICK_API wick_error* wick_schedule_steps(wick_schedule schedule, int64_t* steps);
WICK_API wick_error* wick_schedule_state(wick_schedule schedule, wick_state* state);
WICK_API wick_error* wick_schedule_load_state(wick_schedule schedule, wick_state state);

/* A gradient scaler. `arguments` may name init_scale, growth_factor, backoff_factor,
 * growth_interval and enabled. */
WICK_API wick_error* wick_scaler_new(wick_values arguments, wick_scaler* scaler);
WICK_API wick_error* wick_scaler_scale(wick_scaler scaler, wick_tensor loss, wick_tensor* result);
WICK_API wick_error* wick_scaler_unscale(wick_scaler scaler, wick_optimizer optimizer);
WICK_API wick_error* wick_scaler_step(wick_scaler scaler, wick_optimizer optimizer);
WICK_API wick_error* wick_scaler_update(wick_scaler scaler);
WICK_API wick_error* wick_scaler_get_state(wick_scaler scaler, double* scale,
                                           int64_t* growth_tracker);
WICK_API wick_error* wick_scaler_set_state(wick_scaler scaler, double scale,
                                           int64_t growth_tracker);

/* ---- Streams, events and graphs ---- */

/* An error that a GPU's kernel has met comes from this, or from any other call that waits. */
WICK_API wick_error* wick_synchronize(wick_device device);

/* Takes the next of the device's 32 extra streams. A scope makes it the current one. */
WICK_API wick_error* wick_stream_new(wick_device device, wick_stream* stream);
WICK_API wick_error* wick_stream_current(wick_device device, wick_stream* stream);
/* The cudaStream_t. */
WICK_API wick_error* wick_stream_native_handle(wick_stream stream, void** handle);
WICK_API wick_error* wick_stream_query(wick_stream stream, wick_bool* finished);
WICK_API wick_error* wick_stream_synchronize(wick_stream stream);
WICK_API wick_error* wick_stream_record_event(wick_stream stream, wick_bool enable_timing,
                                              wick_event* event);
WICK_API wick_error* wick_stream_wait_event(wick_stream stream, wick_event event);
WICK_API wick_error* wick_stream_wait_stream(wick_stream stream, wick_stream other);

WICK_API wick_error* wick_event_query(wick_event event, wick_bool* passed);
WICK_API wick_error* wick_event_synchronize(wick_event event);
WICK_API wick_error* wick_event_elapsed_time(wick_event start, wick_event end,
                                             double* milliseconds);

/* Calls `step` once, and captures its kernels. Use wick_tensor_keep on the results to be read. */
WICK_API wick_error* wick_graph_capture(wick_device device, const wick_callback* step,
                                        wick_graph* graph);
WICK_API wick_error* wick_graph_replay(wick_graph graph);

/* ---- Data ---- */

/* Example i is row i of each tensor. */
WICK_API wick_error* wick_dataset_from_tensors(wick_tensors tensors, wick_dataset* dataset);
/* The callback returns the fields of one example. */
WICK_API wick_error* wick_dataset_from_callback(int64_t size, const wick_callback* get,
                                                wick_dataset* dataset);
WICK_API wick_error* wick_dataset_size(wick_dataset dataset, int64_t* size);

/* Example i is number `indices[i]` of the data set. */
WICK_API wick_error* wick_subset_new(wick_dataset dataset, wick_ints indices, wick_dataset* subset);
WICK_API wick_error* wick_subset_indices(wick_dataset subset, wick_tensor* indices);
/* The lengths are integers or fractions, and `subsets` has room for one for each. `arguments` may
 * name generator. */
WICK_API wick_error* wick_random_split(wick_dataset dataset, wick_values lengths,
                                       wick_values arguments, wick_dataset* subsets);
/* Both outputs have room for `n_splits` subsets. `arguments` may name shuffle and generator. */
WICK_API wick_error* wick_k_fold(wick_dataset dataset, int64_t n_splits, wick_values arguments,
                                 wick_dataset* train, wick_dataset* validation);

/* "WeightedRandomSampler", with weights, num_samples and, by name, replacement. */
WICK_API wick_error* wick_sampler_new(const char* kind, wick_values arguments,
                                      wick_sampler* sampler);

/* `arguments` may name batch_size, shuffle, sampler, num_workers, collate_fn (a closure),
 * drop_last, generator, prefetch_factor, rank and world_size. Workers run the callbacks on their
 * own threads, several at once. */
WICK_API wick_error* wick_loader_new(wick_dataset dataset, wick_values arguments,
                                     wick_loader* loader);
WICK_API wick_error* wick_loader_size(wick_loader loader, int64_t* batches);
/* The number of the epoch that starts next. */
WICK_API wick_error* wick_loader_epoch(wick_loader loader, int64_t* number);
WICK_API wick_error* wick_loader_set_epoch(wick_loader loader, int64_t number);
/* Starts the next epoch. Freeing it waits for its workers, so their callbacks must not do that. */
WICK_API wick_error* wick_loader_begin(wick_loader loader, wick_epoch* epoch);
/* At the end, the batch has no tensors. After an error, the same batch comes again. */
WICK_API wick_error* wick_epoch_next(wick_epoch epoch, wick_tensors* batch);

/* ---- Checkpoints ---- */

/* Each part is a named HANDLE: of a module, an optimizer, a schedule, a scaler, a loader, a
 * generator or a state. The default generator goes along. A load that fails changes nothing. */
WICK_API wick_error* wick_save_checkpoint(const char* path, wick_values parts);
WICK_API wick_error* wick_load_checkpoint(const char* path, wick_values parts);

/* ---- Several processes ---- */

#include <wick/distributed.h>

#ifdef __cplusplus
}
#endif

#endif
