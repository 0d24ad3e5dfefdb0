/* Part of wick.h, which is the header to include: tensors and generators. */
#ifndef WICK_C_TENSOR_H
#define WICK_C_TENSOR_H

typedef struct wick_tensor_info {
  size_t size;
  wick_dtype dtype;
  wick_device device;
  int64_t dim;
  int64_t numel;
  int64_t storage_offset;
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
/* Whether both name the same tensor, and whether both are views of the same storage. */
WICK_API wick_error* wick_tensor_is_same(wick_tensor a, wick_tensor b, wick_bool* same);
WICK_API wick_error* wick_tensor_is_alias_of(wick_tensor a, wick_tensor b, wick_bool* alias);
/* The text goes to wick_buffer_free. */
WICK_API wick_error* wick_tensor_to_string(wick_tensor tensor, const char** text);

/* A CPU tensor with a copy of row-major data. */
WICK_API wick_error* wick_tensor_from_data(const void* data, wick_ints shape, wick_dtype dtype,
                                           wick_tensor* result);

/* Zeros are the defaults. */
typedef struct wick_blob_options {
  size_t size;
  /* In elements. With NULL items, they are row-major. */
  wick_ints strides;
  /* Called once with `user`, on any thread, when the last view is gone. Not if the call fails. */
  void (*deleter)(uintptr_t user);
  uintptr_t user;
  /* Makes each write to the tensor an error. */
  wick_bool read_only;
} wick_blob_options;

/* A view of the caller's buffer, with no copy. The buffer must outlive the tensor and its views. */
WICK_API wick_error* wick_from_blob(void* data, wick_ints shape, wick_dtype dtype,
                                    const wick_blob_options* options, wick_tensor* result);

/* Both convert from or to `dtype`, in logical order. `count` must be the number of elements.
 * Fractions are cut off or rounded, but a value beyond the new type's range, a NaN for an integer
 * or an imaginary part for a real is an error that changes nothing. To wrap values around, cast
 * with wick_to_dtype. Writing is not recorded, so it works on a parameter. */
WICK_API wick_error* wick_tensor_read(wick_tensor tensor, void* data, int64_t count,
                                      wick_dtype dtype);
WICK_API wick_error* wick_tensor_write(wick_tensor tensor, const void* data, int64_t count,
                                       wick_dtype dtype);
/* The elements where they lie, which may be on a GPU, for as long as the handle lives. They are in
 * row-major order: a tensor that is not contiguous is an error. */
WICK_API wick_error* wick_tensor_data(wick_tensor tensor, wick_bool for_writing, void** data);
/* The first element of a tensor of any layout. Follow the strides from there. */
WICK_API wick_error* wick_tensor_strided_data(wick_tensor tensor, wick_bool for_writing,
                                              void** data);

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

#endif
