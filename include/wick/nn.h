/* Part of wick.h, which is the header to include: modules with several inputs or results, their
 * parameters by name, and initialisers. */
#ifndef WICK_NN_H
#define WICK_NN_H

/* Runs any built-in module. The arguments are those of its C++ `forward`, with the members of a
 * struct by name. The results are the members of what that returns, with 0 for an absent one. A max
 * pool also takes return_indices, and a transposed convolution output_size. */
WICK_API wick_error* wick_module_call(wick_module module, wick_values arguments,
                                      wick_tensors* results);

/* By any of its dotted names. */
WICK_API wick_error* wick_module_get_parameter(wick_module module, const char* name,
                                               wick_tensor* parameter);
/* Puts a leaf of the same shape in the place of a parameter, which ties two weights. */
WICK_API wick_error* wick_module_set_parameter(wick_module module, const char* name,
                                               wick_tensor parameter);

/* In elements. A tied weight counts once. */
WICK_API wick_error* wick_module_count_parameters(wick_module module, int64_t* trainable,
                                                  int64_t* frozen);
/* A table of the layers and their parameter counts. The text goes to wick_buffer_free. */
WICK_API wick_error* wick_module_summary(wick_module module, const char** text);

/* Turns the weights of its linear layers into WICK_INT8, for inference. */
WICK_API wick_error* wick_module_quantize(wick_module module, wick_dtype dtype);

/* `name` is a function of C++'s nn::init, such as "xavier_uniform_". The arguments are those after
 * the tensor, with the options by name. */
WICK_API wick_error* wick_init_tensor(const char* name, wick_tensor tensor, wick_values arguments);
/* The arguments are a nonlinearity, such as "relu", and may name param. */
WICK_API wick_error* wick_calculate_gain(wick_values arguments, double* gain);

#endif
