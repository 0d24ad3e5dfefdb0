/* Gradients. Include wick.h instead of this header. */
#ifndef WICK_C_AUTOGRAD_H
#define WICK_C_AUTOGRAD_H

/* A member that is zero selects its default. */
typedef struct wick_grad_options {
  size_t size;
  /* Keeps the graph's saved tensors for another backward pass. create_graph implies it. */
  wick_bool retain_graph;
  wick_bool create_graph;
  /* Makes wick_grad return 0, not an error, for an input that the outputs do not depend on. */
  wick_bool allow_unused;
} wick_grad_options;

/* `gradient` may be 0 if the tensor has one element. */
WICK_API wick_error* wick_backward(wick_tensor tensor, wick_tensor gradient,
                                   const wick_grad_options* options);
WICK_API wick_error* wick_grad(wick_tensors outputs, wick_tensors inputs, wick_tensors grad_outputs,
                               const wick_grad_options* options, wick_tensors* results);

WICK_API wick_error* wick_tensor_set_requires_grad(wick_tensor tensor, wick_bool requires_grad);
WICK_API wick_error* wick_detach_(wick_tensor tensor);
WICK_API wick_error* wick_tensor_retain_grad(wick_tensor tensor);
/* A handle of 0 means that there is no gradient. */
WICK_API wick_error* wick_tensor_get_grad(wick_tensor tensor, wick_tensor* gradient);
WICK_API wick_error* wick_tensor_set_grad(wick_tensor tensor, wick_tensor gradient);

/* The callback may return one tensor, which replaces the gradient. Freeing the hook's handle leaves
 * the hook registered. */
WICK_API wick_error* wick_tensor_register_hook(wick_tensor tensor, const wick_callback* callback,
                                               wick_hook* hook);
WICK_API wick_error* wick_hook_remove(wick_hook hook);

/* Defines an op with a custom gradient. `backward` returns one gradient for each input. */
WICK_API wick_error* wick_function_new(const char* name, const wick_callback* forward,
                                       const wick_callback* backward, wick_function* function);
WICK_API wick_error* wick_function_apply(wick_function function, wick_tensors inputs,
                                         wick_tensors* results);

/* Activation checkpointing: calls `function` on the inputs, and discards the tensors that it saved
 * for backward. The backward pass calls it again, with the same random numbers and autocast state,
 * so the handles that it uses must stay valid until then. */
WICK_API wick_error* wick_checkpoint(const wick_callback* function, wick_tensors inputs,
                                     wick_tensors* results);

/* Checks the gradient of `function`, which returns one tensor, against central finite differences.
 * Inputs that require a gradient must be float64 or complex128. `arguments` may name eps, atol and
 * rtol. A mismatch is an error that describes it. wick_gradgradcheck checks second-order
 * gradients. */
WICK_API wick_error* wick_gradcheck(const wick_callback* function, wick_tensors inputs,
                                    wick_values arguments);
WICK_API wick_error* wick_gradgradcheck(const wick_callback* function, wick_tensors inputs,
                                        wick_values arguments);

/* Derivatives as functions. Each calls `function` once, and `arguments` may name create_graph and
 * strict. The blocks are in row-major order: for each output of the function, one for each input.
 * The function of wick_hessian returns one number, and its blocks are for each pair of inputs. */
WICK_API wick_error* wick_jacobian(const wick_callback* function, wick_tensors inputs,
                                   wick_values arguments, wick_tensors* blocks);
WICK_API wick_error* wick_hessian(const wick_callback* function, wick_tensors inputs,
                                  wick_values arguments, wick_tensors* blocks);
/* `v` has a tensor like each output for wick_vjp, and like each input for wick_jvp. It may be empty
 * if that is one number. */
WICK_API wick_error* wick_vjp(const wick_callback* function, wick_tensors inputs, wick_tensors v,
                              wick_values arguments, wick_tensors* outputs, wick_tensors* products);
WICK_API wick_error* wick_jvp(const wick_callback* function, wick_tensors inputs, wick_tensors v,
                              wick_values arguments, wick_tensors* outputs, wick_tensors* products);

/* While it is set, a backward pass on any thread fails at the first op whose gradient has a NaN. */
WICK_API wick_error* wick_set_detect_anomaly(wick_bool enabled);
WICK_API wick_error* wick_is_anomaly_enabled(wick_bool* enabled);

#endif
