/* Part of wick.h, which is the header to include: named tensors, their files, and checkpoints. */
#ifndef WICK_C_IO_H
#define WICK_C_IO_H

WICK_API wick_error* wick_state_dict_new(wick_state_dict* state);
WICK_API wick_error* wick_state_dict_set(wick_state_dict state, const char* name,
                                         wick_tensor tensor);
WICK_API wick_error* wick_state_dict_get(wick_state_dict state, const char* name,
                                         wick_tensor* tensor);
WICK_API wick_error* wick_state_dict_count(wick_state_dict state, int64_t* count);
/* The name goes to wick_buffer_free. */
WICK_API wick_error* wick_state_dict_entry(wick_state_dict state, int64_t position,
                                           const char** name, wick_tensor* tensor);

/* Text that is saved and loaded with the tensors. A NULL value removes the key. */
WICK_API wick_error* wick_state_dict_set_metadata(wick_state_dict state, const char* key,
                                                  const char* value);
/* The value goes to wick_buffer_free. It is NULL if there is no such key. */
WICK_API wick_error* wick_state_dict_get_metadata(wick_state_dict state, const char* key,
                                                  const char** value);
/* Each key, followed by its value. */
WICK_API wick_error* wick_state_dict_metadata(wick_state_dict state, wick_texts* pairs);

/* Writes NumPy's format for the extensions .npy and .npz, and otherwise safetensors. The file
 * replaces an older one only once it is complete. */
WICK_API wick_error* wick_save(wick_state_dict state, const char* path);
/* Reads safetensors, .npy, .npz, a PyTorch checkpoint or an index of shards. `arguments` may name
 * device, mmap, select, strip_prefix and rename: a LIST of old names, each followed by the new. */
WICK_API wick_error* wick_load(const char* path, wick_values arguments, wick_state_dict* state);
WICK_API wick_error* wick_load_bytes(const void* bytes, int64_t count, wick_values arguments,
                                     wick_state_dict* state);
WICK_API wick_error* wick_read_idx(const char* path, wick_tensor* result);

/* Each part of a checkpoint is a named HANDLE: of a module, an optimizer, a schedule, a scaler, a
 * loader, a generator or a state. The default generator goes along. A load that fails changes
 * nothing. */
WICK_API wick_error* wick_save_checkpoint(const char* path, wick_values parts);
WICK_API wick_error* wick_load_checkpoint(const char* path, wick_values parts);

#endif
