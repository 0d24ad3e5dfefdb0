/* Calls ops by name. Include wick.h instead of this header. */
#ifndef WICK_C_CALL_H
#define WICK_C_CALL_H

typedef struct wick_parameter_info {
  size_t size;
  const char* name;
  /* The type as the op reference spells it, such as "Tensor", "Ints" or "optional<DType>". */
  const char* type;
  /* The default value as text, or NULL for a required parameter. */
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

/* An op's number is valid only for one build of the library. */
WICK_API int64_t wick_op_count(void);
WICK_API wick_error* wick_op_find(const char* name, int64_t* number);
WICK_API wick_error* wick_op_get_info(int64_t number, const wick_op_info** info);

/* The result is a TENSOR, TENSORS, a BOOL, or NONE for an in-place op. Free the items of TENSORS
 * with wick_buffer_free. */
WICK_API wick_error* wick_call(const char* name, wick_values arguments, wick_value* result);
WICK_API wick_error* wick_call_number(int64_t number, wick_values arguments, wick_value* result);

#endif
