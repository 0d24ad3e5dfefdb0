/* State dicts, tensor files and checkpoints. Include wick.h instead of this header. */
#ifndef WICK_C_IO_H
#define WICK_C_IO_H

WICK_API wick_error* wick_state_dict_new(wick_state_dict* state);
WICK_API wick_error* wick_state_dict_set(wick_state_dict state, const char* name,
                                         wick_tensor tensor);
WICK_API wick_error* wick_state_dict_get(wick_state_dict state, const char* name,
                                         wick_tensor* tensor);
WICK_API wick_error* wick_state_dict_count(wick_state_dict state, int64_t* count);
/* Free the name with wick_buffer_free. */
WICK_API wick_error* wick_state_dict_entry(wick_state_dict state, int64_t position,
                                           const char** name, wick_tensor* tensor);

/* Metadata is text that is saved and loaded with the tensors. A NULL value removes the key. */
WICK_API wick_error* wick_state_dict_set_metadata(wick_state_dict state, const char* key,
                                                  const char* value);
/* Free the value with wick_buffer_free. It is NULL if there is no such key. */
WICK_API wick_error* wick_state_dict_get_metadata(wick_state_dict state, const char* key,
                                                  const char** value);
/* Returns the metadata as a flat list, in which each key is followed by its value. */
WICK_API wick_error* wick_state_dict_metadata(wick_state_dict state, wick_texts* pairs);
/* Lists what wick_load passed over in the file, such as an array of strings or an instance of a
 * class. Each name is followed by what the item is. */
WICK_API wick_error* wick_state_dict_skipped(wick_state_dict state, wick_texts* pairs);

/* Writes NumPy's format for the extensions .npy and .npz, and otherwise safetensors. The file
 * replaces an older one only once it is complete. */
WICK_API wick_error* wick_save(wick_state_dict state, const char* path);
/* Reads safetensors, .npy, .npz, a PyTorch checkpoint or an index of shards. `arguments` may name
 * device, mmap, select, strip_prefix and rename: a LIST of old names, each followed by the new. */
WICK_API wick_error* wick_load(const char* path, wick_values arguments, wick_state_dict* state);
WICK_API wick_error* wick_load_bytes(const void* bytes, int64_t count, wick_values arguments,
                                     wick_state_dict* state);
WICK_API wick_error* wick_read_idx(const char* path, wick_tensor* result);

/* Each part of a checkpoint is a named HANDLE to a module, an optimizer, a scheduler, a gradient
 * scaler, a data loader, a generator or a state dict. The default generator's state is included
 * too. A load that fails changes nothing. */
WICK_API wick_error* wick_save_checkpoint(const char* path, wick_values parts);
WICK_API wick_error* wick_load_checkpoint(const char* path, wick_values parts);

#endif
