/* Part of models.h: loads a model from files that are not on disk, such as those in an archive or
 * in the program itself.
 *
 * The `arguments` of each function that loads a pretrained model may name files: a HANDLE to a
 * closure. The model's name is then a folder among the closure's files, or "." for their root, and
 * neither the disk nor the Hugging Face cache is read. The closure is called only on the calling
 * thread, and only until the function returns. An error of its own should name the file. */
#ifndef WICK_MODELS_FILES_H
#define WICK_MODELS_FILES_H

#include <wick/wick.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One call of the closure. The pointers are valid until it returns. */
typedef struct wick_file_request {
  size_t size;
  /* Relative to the root, with slashes between its parts, none of which is "." or "..". */
  const char* path;
  /* If this is NULL, return the file's size in bytes with wick_frame_return_number, or return
   * nothing if there is no such file. Otherwise copy the whole file here. */
  void* contents;
  /* The length of `contents`, which is the size that the closure returned. */
  int64_t count;
} wick_file_request;

/* Tells the closure what it is asked for. Set `request->size` first. */
WICK_API wick_error* wick_get_file_request(wick_file_request* request);

#ifdef __cplusplus
}
#endif

#endif
