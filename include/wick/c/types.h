/* Errors, handles and values. All struct members are 8 bytes wide, so no struct has padding that a
 * later member could occupy. Include wick.h instead of this header. */
#ifndef WICK_C_TYPES_H
#define WICK_C_TYPES_H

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

/* Creates an error for a callback to return. The call that ran the callback then fails with an
 * error that has the same tag. */
WICK_API wick_error* wick_error_new(int64_t kind, const char* message, uint64_t tag);
WICK_API int64_t wick_error_kind(const wick_error* error);
WICK_API const char* wick_error_message(const wick_error* error);
WICK_API uint64_t wick_error_tag(const wick_error* error);
WICK_API void wick_error_free(wick_error* error);

typedef int64_t wick_bool;

typedef uint64_t wick_handle;
typedef wick_handle wick_tensor;
typedef wick_handle wick_generator;
typedef wick_handle wick_flag;
typedef wick_handle wick_function;
typedef wick_handle wick_hook;
typedef wick_handle wick_state_dict;
typedef wick_handle wick_module;
typedef wick_handle wick_optimizer;
typedef wick_handle wick_lr_scheduler;
typedef wick_handle wick_dataset;
typedef wick_handle wick_data_loader;
typedef wick_handle wick_epoch;
typedef wick_handle wick_grad_scaler;
typedef wick_handle wick_stream;
typedef wick_handle wick_event;
typedef wick_handle wick_graph;
typedef wick_handle wick_closure;
typedef wick_handle wick_sampler;
typedef wick_handle wick_profile;
typedef wick_handle wick_table;
typedef wick_handle wick_table_encoder;
typedef wick_handle wick_distributed_data_parallel;

/* Selects the default for an optional dtype, device or integer. */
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
  WICK_BFLOAT16 = 15,
  WICK_UINT16 = 27,
  WICK_UINT32 = 28,
  WICK_UINT64 = 29
};

WICK_API wick_error* wick_element_size(wick_dtype dtype, int64_t* bytes);
/* Returns the result dtype of an op on `a` and `b`, by PyTorch's type promotion rules. */
WICK_API wick_error* wick_promote_types(wick_dtype a, wick_dtype b, wick_dtype* result);

/* WICK_CPU, or the index of a CUDA device. The simulated ones count down from WICK_SIM. */
typedef int64_t wick_device;
enum { WICK_CPU = -1, WICK_SIM = -2 };

enum { WICK_MAX_DIMS = 64 };

typedef struct wick_ints {
  const int64_t* items;
  int64_t count;
} wick_ints;

/* As an output, the caller owns each tensor, and frees the array with wick_buffer_free. */
typedef struct wick_tensors {
  const wick_tensor* items;
  int64_t count;
} wick_tensors;

/* `count` bytes of UTF-8, which may include NUL bytes, for text that is data rather than a name. As
 * an output it is also NUL-terminated, and the caller frees `items` with wick_buffer_free. */
typedef struct wick_string {
  const char* items;
  int64_t count;
} wick_string;

typedef struct wick_strings {
  const wick_string* items;
  int64_t count;
} wick_strings;

/* A list of C strings. As an output, one buffer holds the array and all the strings, so free only
 * `items`, with wick_buffer_free. */
typedef struct wick_texts {
  const char* const* items;
  int64_t count;
} wick_texts;

/* The kinds of wick_value, a dynamically typed argument. Each comment names the members in use. */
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
  /* The name of the parameter, or NULL for a positional argument. */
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

#endif
