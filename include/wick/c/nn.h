/* Modules and initialisers. Include wick.h instead of this header. */
#ifndef WICK_C_NN_H
#define WICK_C_NN_H

/* `kind` is a layer's C++ name, such as "Conv2d", and the arguments are its constructor's, with the
 * options by name. "Sequential" takes a LIST of layers. "Module" creates an empty module, to which
 * you add members. */
WICK_API wick_error* wick_module_new(const char* kind, wick_values arguments, wick_module* module);

enum { WICK_MEMBER_MODULE = 0, WICK_MEMBER_PARAMETER = 1, WICK_MEMBER_BUFFER = 2 };
WICK_API wick_error* wick_module_add(wick_module module, const char* name, int64_t role,
                                     wick_handle member);
/* Returns a new handle to the module that wick_module_add has added under that name. */
WICK_API wick_error* wick_module_get_added(wick_module module, const char* name,
                                           wick_module* member);

WICK_API wick_error* wick_module_forward(wick_module layer, wick_tensor x, wick_tensor* result);
WICK_API wick_error* wick_module_parameters(wick_module module, wick_tensors* parameters);
WICK_API wick_error* wick_module_named_parameters(wick_module module, wick_state_dict* state);
WICK_API wick_error* wick_module_named_buffers(wick_module module, wick_state_dict* state);
WICK_API wick_error* wick_module_state_dict(wick_module module, wick_state_dict* state);
/* `arguments` may name strict and assign. Either output may be NULL. */
WICK_API wick_error* wick_module_load_state_dict(wick_module module, wick_state_dict state,
                                                 wick_values arguments, wick_texts* missing_keys,
                                                 wick_texts* unexpected_keys);
/* Polyak averaging: each floating-point tensor becomes `(1 - share) * own + share * state`, and
 * other tensors are copied. */
WICK_API wick_error* wick_module_blend_state_dict(wick_module module, wick_state_dict state,
                                                  double share);
WICK_API wick_error* wick_module_train(wick_module module, wick_bool training);
WICK_API wick_error* wick_module_is_training(wick_module module, wick_bool* training);
WICK_API wick_error* wick_module_set_requires_grad(wick_module module, wick_bool requires_grad);
WICK_API wick_error* wick_module_zero_grad(wick_module module);
/* The callback receives the module's inputs and then its output, and may return one tensor, which
 * replaces the output. Freeing the hook's handle leaves the hook registered. */
WICK_API wick_error* wick_module_register_forward_hook(wick_module module,
                                                       const wick_callback* callback,
                                                       wick_hook* hook);
/* The callback runs before forward, and receives the module's inputs. It returns nothing, or a
 * replacement for each input, where 0 keeps that input. */
WICK_API wick_error* wick_module_register_forward_pre_hook(wick_module module,
                                                           const wick_callback* callback,
                                                           wick_hook* hook);
/* Pass WICK_DEFAULT to leave the device or the dtype unchanged. */
WICK_API wick_error* wick_module_to(wick_module module, wick_device device, wick_dtype dtype);

/* Runs any built-in module. The arguments are those of its C++ `forward`, with a struct's members
 * passed by name. The results are the members of its return value, with 0 for an absent one. A max
 * pool also accepts return_indices, and a transposed convolution accepts output_size. */
WICK_API wick_error* wick_module_call(wick_module module, wick_values arguments,
                                      wick_tensors* results);

/* Looks up a parameter by any of its dotted names. */
WICK_API wick_error* wick_module_get_parameter(wick_module module, const char* name,
                                               wick_tensor* parameter);
/* Replaces a parameter with a leaf tensor of the same shape, which is how to tie two weights. */
WICK_API wick_error* wick_module_set_parameter(wick_module module, const char* name,
                                               wick_tensor parameter);

/* Counts the parameters' elements. A tied weight counts once. */
WICK_API wick_error* wick_module_count_parameters(wick_module module, int64_t* trainable,
                                                  int64_t* frozen);
/* Returns a table of the layers and their parameter counts. Free it with wick_buffer_free. */
WICK_API wick_error* wick_module_summary(wick_module module, const char** text);

/* Quantizes the weights of the module's linear layers to WICK_INT8, for inference. */
WICK_API wick_error* wick_module_quantize(wick_module module, wick_dtype dtype);
/* Quantizes its linear layers and embeddings to a block format, such as "q4_0". */
WICK_API wick_error* wick_module_quantize_blocks(wick_module module, const char* format);

/* Gives the module's linear layers LoRA adapters, and freezes the rest. `arguments` may name the
 * members of C++'s LoraOptions. A list of names is a LIST of TEXT, or one TEXT. */
WICK_API wick_error* wick_module_add_lora(wick_module module, wick_values arguments);
/* Adds each adapter's update to its layer's weight, and removes the adapter. */
WICK_API wick_error* wick_module_merge_lora(wick_module module);

/* Copies a module and all that it holds. The copy has its own tensors, tied as the module's are. */
WICK_API wick_error* wick_module_deep_copy(wick_module module, wick_module* copy);

/* Give the parameter of that dotted name a weight norm or a spectral norm. `arguments` may name the
 * members of C++'s WeightNormOptions or SpectralNormOptions. */
WICK_API wick_error* wick_module_weight_norm(wick_module module, const char* name,
                                             wick_values arguments);
WICK_API wick_error* wick_module_spectral_norm(wick_module module, const char* name,
                                               wick_values arguments);
/* Returns what the layer computes with: the parameter, after its norm if it has one. */
WICK_API wick_error* wick_module_effective_parameter(wick_module module, const char* name,
                                                     wick_tensor* value);
/* Makes each normalised parameter a plain one with its present value. If `name` is not empty, it
 * does so for that parameter alone. */
WICK_API wick_error* wick_module_remove_parametrizations(wick_module module, const char* name);

/* Adds `model` to the running average in `average`, which is a copy of it. `n_averaged` is an int64
 * tensor that counts the calls, from 0. `arguments` may name ema_decay and use_buffers. */
WICK_API wick_error* wick_module_update_average(wick_module average, wick_module model,
                                                wick_tensor n_averaged, wick_values arguments);
/* Measures the batch norms' statistics anew, over the batches that the callback runs the module on.
 */
WICK_API wick_error* wick_module_update_bn(wick_module module, const wick_callback* run_batches);

/* `name` is a function of C++'s nn::init, such as "xavier_uniform_". The arguments are those after
 * the tensor, with the options by name. */
WICK_API wick_error* wick_init_tensor(const char* name, wick_tensor tensor, wick_values arguments);
/* The arguments are a nonlinearity, such as "relu", and may name param. */
WICK_API wick_error* wick_calculate_gain(wick_values arguments, double* gain);

#endif
