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

/// The dtype of an op on these, by PyTorch's rules: a 0-d tensor or a number matters only if it is
/// of a higher category than the rest.
DType result_type(std::initializer_list<Operand> operands);

constexpr DType at_least_float(DType dtype) { return is_inexact(dtype) ? dtype : DType::Float32; }

Tensor as_tensor(const Operand& operand, DType dtype);

/// `x` in the dtype that its sums are carried in.
inline Tensor widened(const Tensor& x) { return to(x, accumulator_dtype(x.dtype())); }

/// The same for half floats alone. Integers stay as they are, and so wrap as they would.
inline Tensor widened_if_half(const Tensor& x) { return is_inexact(x.dtype()) ? widened(x) : x; }

/// Whether the device of `x` has a kernel for its dtype. If not, an op composes it.
inline bool device_runs(const kernel::Kernel& kernel, const Tensor& x) {
  return impl(x).storage->backend.supports(kernel, x.dtype());
}

/// Whether this handle is the only way to reach a whole storage, so that it can be reused.
bool is_private(const Tensor& x);

/// For a result that has a gradient of zero, so that backward through it alone is no error.
void record_constant(const Tensor& y, const Tensor& x);

/// `clamp_min`, with the gradient that `x` would have had.
Tensor guarded_below(const Tensor& x, double least);

/// `x` if it has these strides, and otherwise a copy that does.
Tensor with_strides(const Tensor& x, const Shape& strides);
Tensor channels_last(const Tensor& x);

/// `y` in the stride order of `x`, which has the same rank.
Tensor ordered_like(const Tensor& y, const Tensor& x);

/// The dimensions, each in [0, rank). A repeated one is an error.
Shape distinct_dims(const Ints& dims, int64_t rank);

void refuse_bool(DType dtype, const char* advice = "cast it first");

/// Checks of an argument that is called `name`.
void check_floating(const Tensor& x, const char* name);
void check_dtype(const Tensor& x, DType dtype, const char* name);
void check_shape(const Tensor& x, const Shape& shape, const char* name);

}  // namespace wick
