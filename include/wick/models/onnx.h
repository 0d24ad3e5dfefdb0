/* Part of models.h: ONNX files. Each function matches the C++ function of the same name. A model is
 * a module, so wick_module_forward also runs one that has one input and one output. */
#ifndef WICK_MODELS_ONNX_H
#define WICK_MODELS_ONNX_H

#include <wick/models/tokenizer.h>
#include <wick/wick.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `arguments` may name device and optimize. */
WICK_API wick_error* wick_onnx_load(const char* path, wick_values arguments, wick_module* model);
/* `external_data` has each name that wick_onnx_external_files gives, followed by that file's bytes.
 */
WICK_API wick_error* wick_onnx_load_bytes(const void* bytes, int64_t count,
                                          wick_strings external_data, wick_values arguments,
                                          wick_module* model);
WICK_API wick_error* wick_onnx_external_files(const void* bytes, int64_t count, wick_texts* names);

WICK_API wick_error* wick_onnx_inputs(wick_module model, wick_texts* names);
WICK_API wick_error* wick_onnx_inputs_with_defaults(wick_module model, wick_texts* names);
WICK_API wick_error* wick_onnx_outputs(wick_module model, wick_texts* names);
/* Returns what the file declares for an input or an output. A dynamic dimension has size -1, and
 * may have a name. Free the items of both lists with wick_buffer_free. */
WICK_API wick_error* wick_onnx_value_info(wick_module model, const char* name, wick_dtype* dtype,
                                          wick_bool* has_shape, wick_ints* sizes,
                                          wick_texts* size_names);
/* Returns the rest of C++'s ValueInfo. Where the file has strings, a tensor holds indices into the
 * labels. A sequence is passed as its items, named "x.0", "x.1" and so on. */
WICK_API wick_error* wick_onnx_value_kind(wick_module model, const char* name,
                                          wick_bool* is_sequence, wick_bool* is_optional,
                                          wick_texts* labels);
/* Returns the metadata as a flat list, in which each key is followed by its value. */
WICK_API wick_error* wick_onnx_metadata(wick_module model, wick_texts* pairs);

WICK_API wick_error* wick_onnx_run(wick_module model, wick_state_dict inputs,
                                   wick_state_dict* outputs);
WICK_API wick_error* wick_onnx_save(wick_module model, const char* path);

#ifdef __cplusplus
}
#endif

#endif
