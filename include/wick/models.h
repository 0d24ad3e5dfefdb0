/* The C ABI of the models library. The rules at the top of wick.h hold here too. */
#ifndef WICK_MODELS_H
#define WICK_MODELS_H

#include <wick/models/adapter.h>
#include <wick/models/audio.h>
#include <wick/models/chat.h>
#include <wick/models/download.h>
#include <wick/models/files.h>
#include <wick/models/onnx.h>
#include <wick/models/tasks.h>
#include <wick/models/tensorboard.h>
#include <wick/models/text.h>
#include <wick/models/tokenizer.h>
#include <wick/models/vision.h>
#include <wick/wick.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Finds a model's folder: `name` itself if it is a folder, or else the model of that hub name in
 * the Hugging Face cache. Free the result with wick_buffer_free. */
WICK_API wick_error* wick_find_model(const char* name, const char** folder);

/* Writes a pretrained decoder or BERT, with its tokenizer, as a GGUF file that llama.cpp runs.
 * `arguments` may name dtype, quantize and files. */
WICK_API wick_error* wick_convert_to_gguf(const char* name, const char* path,
                                          wick_values arguments);

#ifdef __cplusplus
}
#endif

#endif
