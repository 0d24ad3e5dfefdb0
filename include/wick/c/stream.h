/* Part of wick.h, which is the header to include: streams, events and graphs. */
#ifndef WICK_C_STREAM_H
#define WICK_C_STREAM_H

/* An error that a GPU's kernel has met comes from this, or from any other call that waits. */
WICK_API wick_error* wick_synchronize(wick_device device);

/* Takes the next of the device's 32 extra streams. A scope makes it the current one. */
WICK_API wick_error* wick_stream_new(wick_device device, wick_stream* stream);
WICK_API wick_error* wick_stream_current(wick_device device, wick_stream* stream);
/* The cudaStream_t. */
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

/* Calls `step` once, and captures its kernels. Use wick_tensor_keep on the results to be read. */
WICK_API wick_error* wick_graph_capture(wick_device device, const wick_callback* step,
                                        wick_graph* graph);
WICK_API wick_error* wick_graph_replay(wick_graph graph);

#endif
