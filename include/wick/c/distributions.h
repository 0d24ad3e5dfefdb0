/* Probability distributions. Include wick.h instead of this header.
 *
 * A distribution has no handle. Each call takes its kind, such as "Normal", and its parameters, by
 * position or by the names that they have in distributions.hpp. Bernoulli and Categorical take
 * "logits" in place of "probs", and MultivariateNormal takes "precision_matrix" or "scale_tril" in
 * place of "covariance_matrix". Each kind has the option "validate_args". */
#ifndef WICK_C_DISTRIBUTIONS_H
#define WICK_C_DISTRIBUTIONS_H

/* Calls the method of that name:
 * - "sample" and "rsample" take an optional "sample_shape", and the option "generator".
 * - "log_prob", "cdf" and "icdf" take a "value", which is a tensor or a number.
 * - "entropy", "mean", "mode", "variance" and "stddev" take nothing.
 * - Nor do "probs" and "logits", which Bernoulli and Categorical have, or MultivariateNormal's
 *   "scale_tril", "covariance_matrix" and "precision_matrix". */
WICK_API wick_error* wick_distribution_call(const char* kind, wick_values parameters,
                                            const char* method, wick_values arguments,
                                            wick_tensor* result);

/* Checks the parameters, and describes the samples. Free the items of both shapes with
 * wick_buffer_free. */
WICK_API wick_error* wick_distribution_describe(const char* kind, wick_values parameters,
                                                wick_ints* batch_shape, wick_ints* event_shape,
                                                wick_bool* has_rsample);

/* The Kullback-Leibler divergence KL(p || q). */
WICK_API wick_error* wick_kl_divergence(const char* p_kind, wick_values p_parameters,
                                        const char* q_kind, wick_values q_parameters,
                                        wick_tensor* result);

#endif
