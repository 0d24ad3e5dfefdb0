/* Tensors and random number generators. Include wick.h instead of this header. */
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
/* Returns another handle to the same tensor. */
WICK_API wick_error* wick_tensor_share(wick_tensor tensor, wick_tensor* result);
/* The first tests for the same tensor, and the second for views of the same storage. */
WICK_API wick_error* wick_tensor_is_same(wick_tensor a, wick_tensor b, wick_bool* same);
WICK_API wick_error* wick_tensor_is_alias_of(wick_tensor a, wick_tensor b, wick_bool* alias);
/* Free the text with wick_buffer_free. */
WICK_API wick_error* wick_tensor_to_string(wick_tensor tensor, const char** text);

/* Creates a CPU tensor with a copy of row-major data. */
WICK_API wick_error* wick_tensor_from_data(const void* data, wick_ints shape, wick_dtype dtype,
                                           wick_tensor* result);

/* A member that is zero selects its default. */
typedef struct wick_blob_options {
  size_t size;
  /* The strides, in elements. NULL items mean row-major. */
  wick_ints strides;
  /* Called once with `user`, on any thread, when the last view is destroyed. It is not called if
   * wick_from_blob fails. */
  void (*deleter)(uintptr_t user);
  uintptr_t user;
  /* Makes each write to the tensor an error. */
  wick_bool read_only;
} wick_blob_options;

/* Wraps the caller's buffer as a tensor, without copying. The buffer must outlive the tensor and
 * its views. */
WICK_API wick_error* wick_from_blob(void* data, wick_ints shape, wick_dtype dtype,
                                    const wick_blob_options* options, wick_tensor* result);

/* These copy all elements in row-major order, converting to or from `dtype`. `count` must be the
 * number of elements. Fractions are truncated or rounded. An out-of-range value, a NaN for an
 * integer, or an imaginary part for a real is an error that changes nothing. To wrap values around,
 * cast with wick_to_dtype. Autograd does not record the write, so it works on a parameter. */
WICK_API wick_error* wick_tensor_read(wick_tensor tensor, void* data, int64_t count,
                                      wick_dtype dtype);
WICK_API wick_error* wick_tensor_write(wick_tensor tensor, const void* data, int64_t count,
                                       wick_dtype dtype);
/* Returns a pointer to the tensor's own memory, which may be on a GPU. It is valid while the handle
 * is. The elements are in row-major order, so a tensor that is not contiguous is an error. */
WICK_API wick_error* wick_tensor_data(wick_tensor tensor, wick_bool for_writing, void** data);
/* Returns a pointer to the first element of a tensor of any layout. Use the strides to reach the
 * others. */
WICK_API wick_error* wick_tensor_strided_data(wick_tensor tensor, wick_bool for_writing,
                                              void** data);

/* Zero-copy exchange through DLPack. The pointers are to DLManagedTensorVersioned, or to
 * DLManagedTensor in the legacy functions. An import takes ownership of the struct, and calls its
 * deleter even if it fails. On a GPU, an export waits for the current stream, and an import's
 * values must be ready. */
WICK_API wick_error* wick_to_dlpack(wick_tensor tensor, void** managed);
WICK_API wick_error* wick_from_dlpack(void* managed, wick_tensor* result);
WICK_API wick_error* wick_to_dlpack_legacy(wick_tensor tensor, void** managed);
WICK_API wick_error* wick_from_dlpack_legacy(void* managed, wick_tensor* result);

/* In these functions, a generator handle of 0 means the default generator. */
WICK_API wick_error* wick_generator_new(uint64_t seed, wick_generator* generator);
WICK_API wick_error* wick_generator_get_state(wick_generator generator, uint64_t* seed,
                                              uint64_t* offset);
WICK_API wick_error* wick_generator_set_state(wick_generator generator, uint64_t seed,
                                              uint64_t offset);
WICK_API wick_error* wick_manual_seed(uint64_t seed);

#endif
