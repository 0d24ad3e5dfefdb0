/* Part of wick.h, which is the header to include: scopes. Each thread has a stack of its own. */
#ifndef WICK_C_SCOPE_H
#define WICK_C_SCOPE_H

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
  /* New layers leave their parameters unset, for wick_module_load_state_dict. */
  wick_bool skip_init;
} wick_scope_options;

WICK_API wick_error* wick_scope_begin(const wick_scope_options* options);
WICK_API wick_error* wick_scope_end(void);
/* The innermost tag on this thread that is not 0, or 0. */
WICK_API uint64_t wick_scope_tag(void);
WICK_API wick_bool wick_is_grad_enabled(void);
/* The half float of this thread's autocast on that type of device, or WICK_DEFAULT if it is off. */
WICK_API wick_error* wick_autocast_dtype(wick_device device, wick_dtype* dtype);

/* Whether the handle was made inside a scope that frees tensors. */
#define WICK_MADE_IN_SCOPE(handle) (((handle) >> 63) != 0)

/* Takes a tensor out of its scope. */
WICK_API wick_error* wick_tensor_keep(wick_tensor tensor);
/* Hands a tensor of the innermost scope to the enclosing one. Others stay where they are. `scoped`
 * may be NULL, and tells whether any scope has the tensor now. */
WICK_API wick_error* wick_tensor_escape(wick_tensor tensor, wick_bool* scoped);

WICK_API wick_error* wick_flag_new(wick_flag* flag);
WICK_API wick_error* wick_flag_set(wick_flag flag);

#endif
