/* Part of models.h: downloads a model from the Hugging Face Hub. The library opens no connection
 * itself. It asks a closure, which is an HTTP client that has one request open at a time. The
 * closure is called only on the calling thread, and only until wick_download returns. */
#ifndef WICK_MODELS_DOWNLOAD_H
#define WICK_MODELS_DOWNLOAD_H

#include <wick/wick.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  /* Abandon any earlier response, and send a GET for `url` with `headers`. Follow no redirect.
   * Copy the response's header lines to `buffer`, which is filled with zeros, and return its status
   * with wick_frame_return_number. */
  WICK_DOWNLOAD_GET = 1,
  /* Copy more of the response's body to `buffer`. Return the number of bytes, or 0 at the end. */
  WICK_DOWNLOAD_READ = 2,
  /* Show `file`, `done_bytes` and `total_bytes`, if you like. */
  WICK_DOWNLOAD_PROGRESS = 3
};

/* One call of the closure. The pointers are valid until it returns. */
typedef struct wick_download_request {
  size_t size;
  /* One of the WICK_DOWNLOAD_ values. */
  int64_t kind;
  const char* url;
  /* Lines of the form "Name: value\r\n". One may hold the token: never log it. */
  const char* headers;
  /* The longest that this GET, and each read of its body, may wait for the server. */
  int64_t timeout_seconds;
  void* buffer;
  /* The length of `buffer`. */
  int64_t count;
  const char* file;
  int64_t done_bytes;
  int64_t total_bytes;
} wick_download_request;

/* Tells the closure what it is asked for. Set `request->size` first. */
WICK_API wick_error* wick_get_download_request(wick_download_request* request);

/* Fetches the files of a model that Wick needs into the Hugging Face cache, and gives their folder.
 * Free it with wick_buffer_free. `arguments` must name transport, a HANDLE to the closure. They may
 * name revision, token, weights and update, as in download.hpp. */
WICK_API wick_error* wick_download(const char* name, wick_values arguments, const char** folder);

#ifdef __cplusplus
}
#endif

#endif
