/* Wick's C ABI, in C99.
 *
 * - A function that can fail returns a wick_error, or NULL on success. Its outputs are then unset.
 * - Objects are handles: 64-bit values, of which 0 is none. A freed or forged one is an error.
 * - Inputs are borrowed, and outputs are owned: end each with wick_free, or a tensor with a scope.
 * - A struct that may grow starts with its size. NULL stands for its defaults.
 * - Any thread may call any function. To change one object from two threads at once is a race. */
#ifndef WICK_WICK_H
#define WICK_WICK_H

#include <stddef.h>
#include <stdint.h>
#include <wick/version.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The rest need these two, in this order. */
/* clang-format off */
#include <wick/c/types.h>
#include <wick/c/callback.h>
/* clang-format on */

#include <wick/c/autograd.h>
#include <wick/c/call.h>
#include <wick/c/data.h>
#include <wick/c/distributed.h>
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
