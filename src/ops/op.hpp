// What every op's definition uses.
#pragma once

#include <wick/autograd.hpp>
#include <wick/ops.hpp>

#include "autograd/record.hpp"
#include "base/dtypes.hpp"
#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "ops/autocast.hpp"
#include "tensor/launch.hpp"
#include "tensor/layout.hpp"
#include "tensor/make.hpp"

namespace wick {

using kernel::Formula;

/// Returns an op's result dtype by PyTorch's type promotion rules: a 0-d tensor or a number matters
/// only if it is of a higher category than the other operands.
DType result_type(std::initializer_list<Operand> operands);

constexpr DType at_least_float(DType dtype) { return is_inexact(dtype) ? dtype : DType::Float32; }

Tensor as_tensor(const Operand& operand, DType dtype);

/// Casts `x` to the dtype in which its sums are accumulated.
inline Tensor widened(const Tensor& x) { return to(x, accumulator_dtype(x.dtype())); }

/// Like `widened`, but only for half precision. Integers keep their dtype, and so still wrap
/// around.
inline Tensor widened_if_half(const Tensor& x) { return is_inexact(x.dtype()) ? widened(x) : x; }

/// Whether the device of `x` supports the kernel for its dtype. If not, the op falls back on a
/// composition of other ops.
inline bool device_runs(const kernel::Kernel& kernel, const Tensor& x) {
  return impl(x).storage->backend.supports(kernel, x.dtype());
}

/// Whether this handle is the only reference to a whole storage, so that its memory can be reused.
bool is_private(const Tensor& x);

/// Records a zero gradient for `y`, so that a backward pass that reaches `x` only through `y` is
/// not an error.
void record_constant(const Tensor& y, const Tensor& x);

/// Like `clamp_min`, but the gradient passes straight through to `x`, even where it is clamped.
Tensor guarded_below(const Tensor& x, double least);

/// `x` if it has these strides, and otherwise a copy that does.
Tensor with_strides(const Tensor& x, const Shape& strides);
Tensor channels_last(const Tensor& x);

/// `y` in the stride order of `x`, which has the same rank.
Tensor ordered_like(const Tensor& y, const Tensor& x);

/// Wraps negative dimensions into [0, rank). A repeated dimension is an error.
Shape distinct_dims(const Ints& dims, int64_t rank);

void refuse_bool(DType dtype, const char* advice = "cast it first");

/// Argument checks, in which `name` identifies the argument in the error.
void check_floating(const Tensor& x, const char* name);
void check_dtype(const Tensor& x, DType dtype, const char* name);
void check_shape(const Tensor& x, const Shape& shape, const char* name);

}  // namespace wick
