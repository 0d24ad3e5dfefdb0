/* Scopes. Each thread has its own stack of them. Include wick.h instead of this header. */
#ifndef WICK_C_SCOPE_H
#define WICK_C_SCOPE_H

enum { WICK_GRAD_INHERIT = 0, WICK_GRAD_OFF = 1, WICK_GRAD_ON = 2 };
enum { WICK_AUTOCAST_INHERIT = 0, WICK_AUTOCAST_OFF = 1, WICK_AUTOCAST_ON = 2 };

/* A member that is zero selects its default. */
typedef struct wick_scope_options {
  size_t size;
  /* Gives new tensors to the enclosing scope, instead of freeing them when this scope ends. */
  wick_bool keep_tensors;
  int64_t grad_mode;
  /* The most threads that an op may use, or 0 for no new limit. */
  int64_t threads;
  /* Once this flag is set, ops fail with WICK_ERROR_CANCELLED. */
  wick_flag cancel;
  /* A number of your choice, which wick_scope_tag returns. */
  uint64_t tag;
  /* The stream on which to queue the ops that run on its device. */
  wick_stream stream;
  /* Turns autocast on or off for the device type of autocast_device. A dtype of 0 selects bfloat16
   * on the CPU and float16 on a GPU. */
  int64_t autocast;
  wick_device autocast_device;
  wick_dtype autocast_dtype;
  /* The profile in which to record the scope's ops. */
  wick_profile profile;
  /* Makes new layers leave their parameters uninitialised, for wick_module_load_state_dict. */
  wick_bool skip_init;
} wick_scope_options;

WICK_API wick_error* wick_scope_begin(const wick_scope_options* options);
WICK_API wick_error* wick_scope_end(void);
/* Returns the tag of this thread's innermost scope that has a nonzero one, or 0. */
WICK_API uint64_t wick_scope_tag(void);
WICK_API wick_bool wick_is_grad_enabled(void);
/* Returns this thread's autocast dtype for that device type, or WICK_DEFAULT if autocast is off. */
WICK_API wick_error* wick_autocast_dtype(wick_device device, wick_dtype* dtype);

/* Whether the handle was made inside a scope that frees tensors. */
#define WICK_MADE_IN_SCOPE(handle) (((handle) >> 63) != 0)

/* Removes a tensor from its scope, so that it lives until wick_free. */
WICK_API wick_error* wick_tensor_keep(wick_tensor tensor);
/* Moves a tensor from the innermost scope to the enclosing one. Tensors of other scopes do not
 * move. `scoped` may be NULL, and reports whether any scope now owns the tensor. */
WICK_API wick_error* wick_tensor_escape(wick_tensor tensor, wick_bool* scoped);

WICK_API wick_error* wick_flag_new(wick_flag* flag);
WICK_API wick_error* wick_flag_set(wick_flag flag);

#endif
