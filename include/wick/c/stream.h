/* GPU streams, events and graphs. Include wick.h instead of this header. */
#ifndef WICK_C_STREAM_H
#define WICK_C_STREAM_H

/* An asynchronous kernel error is returned by this call, or by any other that synchronises. */
WICK_API wick_error* wick_synchronize(wick_device device);

/* Takes a stream from the device's pool of 32, round-robin. Use a scope to make it current. */
WICK_API wick_error* wick_stream_new(wick_device device, wick_stream* stream);
WICK_API wick_error* wick_stream_current(wick_device device, wick_stream* stream);
/* Returns the cudaStream_t. */
WICK_API wick_error* wick_stream_native_handle(wick_stream stream, void** handle);
WICK_API wick_error* wick_stream_query(wick_stream stream, wick_bool* finished);
WICK_API wick_error* wick_stream_synchronize(wick_stream stream);
WICK_API wick_error* wick_stream_record_event(wick_stream stream, wick_bool enable_timing,
                                              wick_event* event);
WICK_API wick_error* wick_stream_wait_event(wick_stream stream, wick_event event);
WICK_API wick_error* wick_stream_wait_stream(wick_stream stream, wick_stream other);

WICK_API wick_error* wick_event_query(wick_event event, wick_bool* passed);
WICK_API wick_error* wick_event_synchronize(wick_event event);
WICK_API wick_error* wick_event_elapsed_time(wick_event start, wick_event end,
                                             double* milliseconds);

/* Calls `step` once and captures its kernels. Call wick_tensor_keep on results that you will
 * read. */
WICK_API wick_error* wick_graph_capture(wick_device device, const wick_callback* step,
                                        wick_graph* graph);
WICK_API wick_error* wick_graph_replay(wick_graph graph);

#endif
