// What the operators' definitions share.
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
/// As int64, with those that count from the end made plain.
Tensor from_start(const Tensor& index, int64_t size);
/// `x` sliced along one axis.
Tensor sliced(const Tensor& x, int64_t axis, const Slice& slice);
/// With a count for the start and for the end of each axis. A negative one crops.
Tensor padded(const Tensor& x, const Shape& before, const Shape& after, Scalar value = 0);
/// Those that came from constants alone join the rest on their device.
std::vector<Tensor> on_one_device(std::vector<Tensor> tensors);

void check_rank(const Tensor& x, int64_t least, int64_t most, const char* name);
void check_count(std::size_t count, std::size_t expected, const char* name);
int64_t positive(int64_t number, const char* name);

inline bool is_integral(const Tensor& x) { return !is_inexact(x.dtype()); }

/// Wick's ops widen integers, where ONNX's keep their dtype.
inline Tensor typed_like(const Tensor& y, const Tensor& x) {
  return is_integral(x) ? y.to(x.dtype()) : y;
}

inline Values values_of(const std::vector<Tensor>& tensors) {
  return {tensors.begin(), tensors.end()};
}

}  // namespace wick::onnx
