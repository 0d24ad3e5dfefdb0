/* Part of wick.h, which is the header to include: named tensors, and their files. */
#ifndef WICK_IO_H
#define WICK_IO_H

WICK_API wick_error* wick_state_new(wick_state* state);
WICK_API wick_error* wick_state_set(wick_state state, const char* name, wick_tensor tensor);
WICK_API wick_error* wick_state_get(wick_state state, const char* name, wick_tensor* tensor);
WICK_API wick_error* wick_state_count(wick_state state, int64_t* count);
/* The name goes to wick_buffer_free. */
WICK_API wick_error* wick_state_entry(wick_state state, int64_t position, const char** name,
                                      wick_tensor* tensor);

/* Text that is saved and loaded with the tensors. A NULL value removes the key. */
WICK_API wick_error* wick_state_set_metadata(wick_state state, const char* key, const char* value);
/* The value goes to wick_buffer_free. It is NULL if there is no such key. */
WICK_API wick_error* wick_state_get_metadata(wick_state state, const char* key, const char** value);
/* Each key, followed by its value. */
WICK_API wick_error* wick_state_metadata(wick_state state, wick_texts* pairs);

/* Writes NumPy's format for the extensions .npy and .npz, and otherwise safetensors. The file
 * replaces an older one only once it is complete. */
WICK_API wick_error* wick_save(wick_state state, const char* path);
/* Reads safetensors, .npy, .npz, a PyTorch checkpoint or an index of shards. `arguments` may name
 * device, mmap, select, strip_prefix and rename: a LIST of old names, each followed by the new. */
WICK_API wick_error* wick_load(const char* path, wick_values arguments, wick_state* state);
WICK_API wick_error* wick_load_bytes(const void* bytes, int64_t count, wick_values arguments,
                                     wick_state* state);
WICK_API wick_error* wick_read_idx(const char* path, wick_tensor* result);

#endif
