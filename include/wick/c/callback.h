/* Callbacks: your own functions, which the library calls. Include wick.h instead of this header. */
#ifndef WICK_C_CALLBACK_H
#define WICK_C_CALLBACK_H

/* One call of a callback. The callback runs in its own scope, which owns the handles below. */
typedef struct wick_frame {
  size_t size;
  /* A custom function's inputs or output gradients, or a hook's arguments. */
  wick_tensors inputs;
  /* In a custom function's backward pass, the tensors that its forward pass saved. */
  wick_tensors saved;
  /* In a custom function, whether each input needs its gradient. */
  wick_ints needs_input_grad;
  /* For a data set, the example's index and the generator for its augmentation. For a scheduler,
   * `index` is the step count. */
  int64_t index;
  wick_generator generator;
  /* For a collate function, the number of examples. `inputs` holds all the fields of the first
   * example, then all those of the second, and so on. */
  int64_t examples;
} wick_frame;

/* wick_frame_return appends a tensor to the results, and wick_frame_save saves one for the backward
 * pass. The tensor may be 0. */
WICK_API wick_error* wick_frame_return(wick_frame* frame, wick_tensor tensor);
WICK_API wick_error* wick_frame_save(wick_frame* frame, wick_tensor tensor);
/* Adds a float64 tensor of one element to the results. */
WICK_API wick_error* wick_frame_return_number(wick_frame* frame, double number);

typedef struct wick_callback {
  size_t size;
  wick_error* (*call)(uintptr_t user, wick_frame* frame);
  /* Frees `user`, and may be NULL. It is called once, on any thread, even if the call that received
   * this callback fails. */
  void (*release)(uintptr_t user);
  uintptr_t user;
} wick_callback;

/* Wraps a callback in a handle, for an argument such as lr_lambda or collate_fn. */
WICK_API wick_error* wick_closure_new(const wick_callback* callback, wick_closure* closure);

#endif
