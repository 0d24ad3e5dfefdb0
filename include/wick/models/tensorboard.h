/* Part of models.h: TensorBoard's event files. Each function matches the method of C++'s
 * SummaryWriter, and any number of threads may use one writer at once. */
#ifndef WICK_MODELS_TENSORBOARD_H
#define WICK_MODELS_TENSORBOARD_H

#include <wick/wick.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef wick_handle wick_summary_writer;

/* Creates the folder if it is missing, and a new file in it. */
WICK_API wick_error* wick_summary_writer_new(const char* log_dir, wick_summary_writer* writer);
WICK_API wick_error* wick_summary_writer_add_scalar(wick_summary_writer writer, const char* tag,
                                                    double value, int64_t step);
WICK_API wick_error* wick_summary_writer_add_histogram(wick_summary_writer writer, const char* tag,
                                                       wick_tensor values, int64_t step);
WICK_API wick_error* wick_summary_writer_add_image(wick_summary_writer writer, const char* tag,
                                                   wick_tensor image, int64_t step);
WICK_API wick_error* wick_summary_writer_flush(wick_summary_writer writer);
/* The handle must still be freed. */
WICK_API wick_error* wick_summary_writer_close(wick_summary_writer writer);

#ifdef __cplusplus
}
#endif

#endif
