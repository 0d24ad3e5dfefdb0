// Helpers for axes, padding and dtypes, shared by the operators.
#pragma once

#include <wick/from_values.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include "base/dtypes.hpp"
#include "models/onnx/operator.hpp"

namespace wick::onnx {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The numbers from `begin` to before `end`.
Shape range_of(int64_t begin, int64_t end);
/// The sizes of `x` from `begin` to before `end`.
Shape sizes_of(const Tensor& x, int64_t begin, int64_t end);
Shape joined(std::initializer_list<Shape> parts);
/// Each in [0, rank). A repeated one is an error.
Shape distinct_axes(Shape axes, int64_t rank);

/// A vector as a tensor of `rank` dimensions that runs along `axis`.
Tensor along(const Tensor& vector, int64_t axis, int64_t rank);
Tensor positions(int64_t count, Device device);
/// Returns the indices as int64, with `size` added to the negative ones.
Tensor wrap_negative_indices(const Tensor& index, int64_t size);
/// `x` sliced along one axis.
Tensor sliced(const Tensor& x, int64_t axis, const Slice& slice);
/// With a count for the start and for the end of each axis. A negative one crops.
Tensor padded(const Tensor& x, const Shape& before, const Shape& after, Scalar value = 0);
/// Moves the tensors that were derived only from constants to the device of the others.
std::vector<Tensor> on_one_device(std::vector<Tensor> tensors);

void check_rank(const Tensor& x, int64_t least, int64_t most, const char* name);
void check_count(std::size_t count, std::size_t expected, const char* name);
int64_t positive(int64_t number, const char* name);

/// The largest or the least finite number that a real dtype holds.
Scalar finite_limit(DType dtype, bool upper);

inline bool is_integral(const Tensor& x) { return !is_inexact(x.dtype()); }

/// Wick's ops widen integers, where ONNX's keep their dtype.
inline Tensor typed_like(const Tensor& y, const Tensor& x) {
  return is_integral(x) ? y.to(x.dtype()) : y;
}

/// ONNX's division, which truncates integers.
inline Tensor quotient(const Tensor& a, const Tensor& b) {
  return div(a, b, {is_integral(a) ? RoundingMode::Trunc : RoundingMode::None});
}

/// Integers as float64, which holds more of their digits than the float32 that ops would choose.
inline Tensor as_float(const Tensor& x) { return is_integral(x) ? x.to(DType::Float64) : x; }

/// For an operator of several steps. Half floats take them in float32, and are rounded once at the
/// end, so that no square or sum overflows on the way to a result that fits.
template <Tensor (*op)(const Call&)>
Tensor in_float32(const Call& c) {
  const DType dtype = c[0].dtype();
  return is_half(dtype) ? op(c.widened()).to(dtype) : op(c);
}

/// `log_softmax`, but a probability close to 1 keeps the digits of its tiny logarithm.
Tensor log_probabilities(const Tensor& scores, int64_t axis);

inline Values values_of(const std::vector<Tensor>& tensors) {
  return {tensors.begin(), tensors.end()};
}

}  // namespace wick::onnx
