// Creation
#pragma once

#include <wick/tensor.hpp>

namespace wick {

struct TensorOptions {
  /// The default is float32, unless the op infers it from its scalar arguments. A `_like` op takes
  /// its input's.
  std::optional<DType> dtype = {};
  /// The default is the CPU. A `_like` op takes its input's.
  std::optional<Device> device = {};
  bool requires_grad = false;
};

struct LogspaceOptions {
  /// The base of the powers.
  double base = 10;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool requires_grad = false;
};

/// An uninitialised tensor.
WICK_OP(empty, keep) Tensor empty(const Shape& shape, const TensorOptions& options = {});

/// An uninitialised tensor with the given strides.
WICK_OP(empty_strided, keep)
Tensor empty_strided(const Shape& shape, const Shape& strides, const TensorOptions& options = {});

/// A tensor of zeros.
WICK_OP(zeros, keep) Tensor zeros(const Shape& shape, const TensorOptions& options = {});

/// A tensor of ones.
WICK_OP(ones, keep) Tensor ones(const Shape& shape, const TensorOptions& options = {});

/// A tensor filled with `value`. The default dtype is inferred from `value`.
WICK_OP(full, keep)
Tensor full(const Shape& shape, Scalar value, const TensorOptions& options = {});

/// An uninitialised tensor with the shape and stride order of `x`.
WICK_OP(empty_like, keep) Tensor empty_like(const Tensor& x, const TensorOptions& options = {});

/// Zeros with the shape and stride order of `x`.
WICK_OP(zeros_like, keep) Tensor zeros_like(const Tensor& x, const TensorOptions& options = {});

/// Ones with the shape and stride order of `x`.
WICK_OP(ones_like, keep) Tensor ones_like(const Tensor& x, const TensorOptions& options = {});

/// A tensor filled with `value`, with the shape and stride order of `x`.
WICK_OP(full_like, keep)
Tensor full_like(const Tensor& x, Scalar value, const TensorOptions& options = {});

/// The identity matrix of `n` rows.
WICK_OP(eye, keep) Tensor eye(std::int64_t n, const TensorOptions& options = {});

/// A matrix of `n` rows and `m` columns, with ones on the diagonal.
WICK_OP(eye_m, keep) Tensor eye(std::int64_t n, std::int64_t m, const TensorOptions& options = {});

/// 0, 1, 2 and so on, up to but excluding `end`. An integer `end` gives int64.
WICK_OP(arange, keep) Tensor arange(Scalar end, const TensorOptions& options = {});

/// Values from `start` up to but excluding `end`, in steps of 1.
WICK_OP(arange_start, keep)
Tensor arange(Scalar start, Scalar end, const TensorOptions& options = {});

/// Values from `start` up to but excluding `end`, in steps of `step`.
WICK_OP(arange_step, keep)
Tensor arange(Scalar start, Scalar end, Scalar step, const TensorOptions& options = {});

/// `steps` evenly spaced values, from `start` to `end` inclusive.
WICK_OP(linspace, keep)
Tensor linspace(Scalar start, Scalar end, std::int64_t steps, const TensorOptions& options = {});

/// The base raised to each value of `linspace(start, end, steps)`.
WICK_OP(logspace, keep)
Tensor logspace(Scalar start, Scalar end, std::int64_t steps, const LogspaceOptions& options = {});

/// An uninitialised tensor with the dtype and the device of `x`.
WICK_OP(new_empty, keep)
Tensor new_empty(const Tensor& x, const Shape& shape, const TensorOptions& options = {});

/// Zeros with the dtype and the device of `x`.
WICK_OP(new_zeros, keep)
Tensor new_zeros(const Tensor& x, const Shape& shape, const TensorOptions& options = {});

/// Ones with the dtype and the device of `x`.
WICK_OP(new_ones, keep)
Tensor new_ones(const Tensor& x, const Shape& shape, const TensorOptions& options = {});

/// A tensor filled with `value`, with the dtype and the device of `x`.
WICK_OP(new_full, keep)
Tensor new_full(const Tensor& x, const Shape& shape, Scalar value,
                const TensorOptions& options = {});

}  // namespace wick
