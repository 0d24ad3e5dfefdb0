/* Wick's C ABI, in C99.
 *
 * - A function that can fail returns NULL on success. On failure it returns a wick_error, and its
 *   outputs are not set.
 * - Objects are 64-bit handles, and 0 means no object. Using a freed or invalid handle is an error.
 * - Inputs are borrowed, and the caller owns the outputs. Release a handle with wick_free. A scope
 *   can also free tensors for you.
 * - A struct that may gain members starts with its size. Passing NULL selects its defaults.
 * - Any thread may call any function. Modifying one object from two threads at once is a race. */
#ifndef WICK_WICK_H
#define WICK_WICK_H

#include <stddef.h>
#include <stdint.h>
#include <wick/version.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The other headers depend on these two, which must come in this order. */
/* clang-format off */
#include <wick/c/types.h>
#include <wick/c/callback.h>
/* clang-format on */

#include <wick/c/autograd.h>
#include <wick/c/call.h>
#include <wick/c/data.h>
#include <wick/c/distributed.h>
#include <wick/c/distributions.h>
#include <wick/c/io.h>
#include <wick/c/nn.h>
#include <wick/c/optim.h>
#include <wick/c/runtime.h>
#include <wick/c/scope.h>
#include <wick/c/stream.h>
#include <wick/c/table.h>
#include <wick/c/tensor.h>
#include <wick/generated/ops.h>

#ifdef __cplusplus
}
#endif

#endif
