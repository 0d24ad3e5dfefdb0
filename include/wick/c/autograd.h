/* Part of wick.h, which is the header to include: gradients. */
#ifndef WICK_C_AUTOGRAD_H
#define WICK_C_AUTOGRAD_H

/* Zeros are the defaults. */
typedef struct wick_grad_options {
  size_t size;
  /* create_graph implies it. */
  wick_bool retain_graph;
  wick_bool create_graph;
  /* For wick_grad: gives 0, not an error, for an input that the outputs do not depend on. */
  wick_bool allow_unused;
} wick_grad_options;

/* A tensor of one element needs no gradient to start from. */
WICK_API wick_error* wick_backward(wick_tensor tensor, wick_tensor gradient,
                                   const wick_grad_options* options);
WICK_API wick_error* wick_grad(wick_tensors outputs, wick_tensors inputs, wick_tensors grad_outputs,
                               const wick_grad_options* options, wick_tensors* results);

WICK_API wick_error* wick_tensor_set_requires_grad(wick_tensor tensor, wick_bool requires_grad);
WICK_API wick_error* wick_detach_(wick_tensor tensor);
WICK_API wick_error* wick_tensor_retain_grad(wick_tensor tensor);
/* 0 stands for no gradient. */
WICK_API wick_error* wick_tensor_get_grad(wick_tensor tensor, wick_tensor* gradient);
WICK_API wick_error* wick_tensor_set_grad(wick_tensor tensor, wick_tensor gradient);

/* These two let a garbage collector find a tensor that only its own callbacks refer to. The first
 * numbers the tensor's node in the graph. The second gives a lock if that is still its node, and
 * nothing but this handle keeps it alive, or else 0. Calls that use the tensor wait until the lock
 * is freed. */
WICK_API wick_error* wick_tensor_node(wick_tensor tensor, uint64_t* node);
WICK_API wick_error* wick_tensor_lock_node(wick_tensor tensor, uint64_t node, wick_handle* lock);

/* The callback may return one tensor, which replaces the gradient. Freeing the hook's handle leaves
 * the hook in place. */
WICK_API wick_error* wick_tensor_register_hook(wick_tensor tensor, const wick_callback* callback,
                                               wick_hook* hook);
WICK_API wick_error* wick_hook_remove(wick_hook hook);

/* An op with a gradient of your own. `backward` returns one gradient for each input. */
WICK_API wick_error* wick_function_new(const char* name, const wick_callback* forward,
                                       const wick_callback* backward, wick_function* function);
WICK_API wick_error* wick_function_apply(wick_function function, wick_tensors inputs,
                                         wick_tensors* results);

/* Calls `function` on the inputs, and drops what it saved for backward. Backward calls it once
 * more, with the same random draws and autocast, so the handles that it uses must last until then.
 */
WICK_API wick_error* wick_checkpoint(const wick_callback* function, wick_tensors inputs,
                                     wick_tensors* results);

/* Compares the gradient of `function`, which returns one tensor, with central differences. Inputs
 * that require a gradient must be float64 or complex128. `arguments` may name eps, atol and rtol. A
 * mismatch is an error that describes it. The second checks the gradient of the gradient. */
WICK_API wick_error* wick_gradcheck(const wick_callback* function, wick_tensors inputs,
                                    wick_values arguments);
WICK_API wick_error* wick_gradgradcheck(const wick_callback* function, wick_tensors inputs,
                                        wick_values arguments);

#endif
