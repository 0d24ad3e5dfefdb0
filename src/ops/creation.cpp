#include <algorithm>
#include <cmath>

#include "ops/op.hpp"

namespace wick {
namespace {

Tensor allocate_as(const Shape& shape, const TensorOptions& options,
                   DType fallback = DType::Float32) {
  return allocate(shape, options.dtype.value_or(fallback), placed(options.device));
}

TensorOptions untracked(TensorOptions options) {
  options.requires_grad = false;
  return options;
}

int64_t steps_between(const Scalar& start, const Scalar& end, const Scalar& step, bool exact) {
  const bool rising = step.real() > 0;
  if (!std::isfinite(start.real()) || !std::isfinite(end.real()) || !(rising || step.real() < 0) ||
      (rising ? end.real() < start.real() : end.real() > start.real())) {
    fail(ErrorKind::Value, "steps of {} do not lead from {} to {}", step, start, end);
  }
  const double count = std::ceil((end.real() - start.real()) / step.real());
  if (count >= 0x1p63)
    fail(ErrorKind::Value, "the number of steps of {} from {} to {} overflows 64 bits", step, start,
         end);
  if (!exact) return static_cast<int64_t>(count);
  const __int128_t distance =
      __int128_t{end.integer()} - start.integer() + step.integer() - (rising ? 1 : -1);
  return std::max<int64_t>(static_cast<int64_t>(distance / step.integer()), 0);
}

/// As in PyTorch, a range of integers truncates its bounds and its step first.
Scalar bound_for(const Scalar& number, DType dtype) {
  return is_inexact(dtype) || !is_floating_point(number.dtype()) ? number
                                                                 : std::trunc(number.real());
}

Tensor evenly_spaced(const Scalar& start, const Scalar& end, int64_t steps, DType dtype,
                     Device device) {
  if (steps < 0) fail(ErrorKind::Value, "the number of steps cannot be negative, as {} is", steps);
  Tensor y = allocate({steps}, dtype, device);
  const Scalar step = step_between(start, end, std::max<int64_t>(steps - 1, 1));
  launch(kernel::Range{start, step, steps > 1 ? std::optional(end) : std::nullopt}, {y}, {});
  return y;
}

DType spaced_dtype(const Scalar& start, const Scalar& end, std::optional<DType> given) {
  const DType natural = at_least_float(result_type({start, end}));
  const DType dtype = given.value_or(natural);
  if (dtype == DType::Bool || (is_complex(natural) && !is_complex(dtype))) {
    fail(ErrorKind::DType, "{} cannot hold the values from {} to {}", dtype, start, end);
  }
  return dtype;
}

/// The options, with the dtype and the device of `x` where they have none.
TensorOptions defaulting_to(const Tensor& x, const TensorOptions& options) {
  return {options.dtype.value_or(x.dtype()), options.device.value_or(x.device()),
          options.requires_grad};
}

}  // namespace

Tensor empty(const Shape& shape, const TensorOptions& options) {
  const Creation op("empty");
  return allocate_as(shape, options).requires_grad_(options.requires_grad);
}

Tensor empty_strided(const Shape& shape, const Shape& strides, const TensorOptions& options) {
  const Creation op("empty_strided");
  const Tensor y =
      allocate(shape, strides, options.dtype.value_or(DType::Float32), placed(options.device));
  return y.requires_grad_(options.requires_grad);
}

Tensor zeros(const Shape& shape, const TensorOptions& options) {
  const Creation op("zeros");
  return full(shape, 0.0, options);
}

Tensor ones(const Shape& shape, const TensorOptions& options) {
  const Creation op("ones");
  return full(shape, 1.0, options);
}

Tensor full(const Shape& shape, Scalar value, const TensorOptions& options) {
  const Creation op("full");
  return fill_(allocate_as(shape, options, default_dtype(value)), value)
      .requires_grad_(options.requires_grad);
}

Tensor empty_like(const Tensor& x, const TensorOptions& options) {
  const Op op("empty_like");
  return empty_strided(x.shape(), result_strides(x.shape(), {x}),
                       {options.dtype.value_or(x.dtype()), options.device.value_or(x.device()),
                        options.requires_grad});
}

Tensor zeros_like(const Tensor& x, const TensorOptions& options) {
  const Op op("zeros_like");
  return full_like(x, 0, options);
}

Tensor ones_like(const Tensor& x, const TensorOptions& options) {
  const Op op("ones_like");
  return full_like(x, 1, options);
}

Tensor full_like(const Tensor& x, Scalar value, const TensorOptions& options) {
  const Op op("full_like");
  return fill_(empty_like(x, untracked(options)), value).requires_grad_(options.requires_grad);
}

Tensor eye(int64_t n, const TensorOptions& options) { return eye(n, n, options); }

Tensor eye(int64_t n, int64_t m, const TensorOptions& options) {
  const Creation op("eye");
  const Tensor y = zeros({n, m}, untracked(options));
  if (y.numel() > 0) fill_(alias(y, {{std::min(n, m)}, {m + 1}}), 1);
  return y.requires_grad_(options.requires_grad);
}

Tensor arange(Scalar end, const TensorOptions& options) { return arange(0, end, 1, options); }

Tensor arange(Scalar start, Scalar end, const TensorOptions& options) {
  return arange(start, end, 1, options);
}

Tensor arange(Scalar start, Scalar end, Scalar step, const TensorOptions& options) {
  const Creation op("arange");
  const DType natural = promote_types(result_type({start, end, step}), DType::Int64);
  const DType dtype = options.dtype.value_or(natural);
  if (dtype == DType::Bool || is_complex(dtype) || is_complex(natural)) {
    fail(ErrorKind::DType, "{} is not supported", is_complex(natural) ? natural : dtype);
  }
  const Tensor y =
      allocate_as({steps_between(start, end, step, !is_inexact(natural))}, options, dtype);
  launch(kernel::Range{bound_for(start, dtype), bound_for(step, dtype), std::nullopt}, {y}, {});
  return y.requires_grad_(options.requires_grad);
}

Tensor linspace(Scalar start, Scalar end, int64_t steps, const TensorOptions& options) {
  const Creation op("linspace");
  const DType dtype = spaced_dtype(start, end, options.dtype);
  if (!is_inexact(dtype)) {
    check_fits(start, dtype);
    check_fits(end, dtype);
  }
  return evenly_spaced(bound_for(start, dtype), bound_for(end, dtype), steps, dtype,
                       placed(options.device))
      .requires_grad_(options.requires_grad);
}

Tensor logspace(Scalar start, Scalar end, int64_t steps, const LogspaceOptions& options) {
  const Creation op("logspace");
  const DType dtype = spaced_dtype(start, end, options.dtype);
  const Tensor exponents =
      evenly_spaced(bound_for(start, dtype), bound_for(end, dtype), steps,
                    promote_types(dtype, DType::Float64), placed(options.device));
  return to(pow(options.base, exponents), dtype).requires_grad_(options.requires_grad);
}

Tensor new_empty(const Tensor& x, const Shape& shape, const TensorOptions& options) {
  const Op op("new_empty");
  return empty(shape, defaulting_to(x, options));
}

Tensor new_zeros(const Tensor& x, const Shape& shape, const TensorOptions& options) {
  const Op op("new_zeros");
  return zeros(shape, defaulting_to(x, options));
}

Tensor new_ones(const Tensor& x, const Shape& shape, const TensorOptions& options) {
  const Op op("new_ones");
  return ones(shape, defaulting_to(x, options));
}

Tensor new_full(const Tensor& x, const Shape& shape, Scalar value, const TensorOptions& options) {
  const Op op("new_full");
  return full(shape, value, defaulting_to(x, options));
}

}  // namespace wick
