/* Part of wick.h, which is the header to include: functions of your own, for the library to call.
 */
#ifndef WICK_C_CALLBACK_H
#define WICK_C_CALLBACK_H

/* One call of a callback. It runs in a scope of its own, which has the handles below. */
typedef struct wick_frame {
  size_t size;
  /* A function's inputs or its outputs' gradients, or what a hook sees. */
  wick_tensors inputs;
  /* For a function's backward: what forward saved. */
  wick_tensors saved;
  /* For a function: whether each input needs its gradient. */
  wick_ints needs_input_grad;
  /* For a data set: the example, and a stream for its augmentation. For a schedule: the step. */
  int64_t index;
  wick_generator generator;
  /* For a collation: how many examples the inputs hold, each with all its fields in turn. */
  int64_t examples;
} wick_frame;

/* Each adds one tensor, which may be 0: to the results, or to what backward will get. */
WICK_API wick_error* wick_frame_return(wick_frame* frame, wick_tensor tensor);
WICK_API wick_error* wick_frame_save(wick_frame* frame, wick_tensor tensor);
/* Adds a float64 tensor of one element to the results. */
WICK_API wick_error* wick_frame_return_number(wick_frame* frame, double number);

typedef struct wick_callback {
  size_t size;
  wick_error* (*call)(uintptr_t user, wick_frame* frame);
  /* May be NULL. It is called once, on any thread, even if the call that took this fails. */
  void (*release)(uintptr_t user);
  uintptr_t user;
} wick_callback;

/* A callback as a handle, for an argument such as lr_lambda or collate_fn. */
WICK_API wick_error* wick_closure_new(const wick_callback* callback, wick_closure* closure);

#endif
