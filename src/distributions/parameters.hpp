// What the families of distributions share.
#pragma once

#include <wick/distributions.hpp>

#include <cmath>
#include <numbers>

#include "base/sizes.hpp"
#include "ops/dimensions.hpp"
#include "ops/require.hpp"

namespace wick::distributions {

/// log(2 * pi) / 2.
constexpr double kHalfLogTwoPi = 0.9189385332046727;

struct Parameter {
  const char* name;
  const Operand& value;
  /// Where the converted parameter goes.
  Tensor& target;
};

/// Converts parameters to tensors of one floating dtype, on one device. With no tensor among them,
/// that is the default device.
void convert_parameters(std::initializer_list<Parameter> parameters);

/// Like `convert_parameters`, and also broadcasts them to one shape.
void broadcast_parameters(std::initializer_list<Parameter> parameters);

/// Throws unless `x` has a last dimension that is not empty.
void check_vectors(const Tensor& x, const char* name);

bool can_broadcast(const Shape& a, const Shape& b);

/// Like `expand`, but a tensor that has the shape already gains no node in the graph.
inline Tensor expanded(const Tensor& x, const Shape& shape) {
  return x.shape() == shape ? x : expand(x, shape);
}

/// The sizes of `front`, and then those of `back`.
Shape followed_by(Shape front, const Shape& back);

inline Tensor is_not_nan(const Tensor& x) { return logical_not(isnan(x)); }

inline Tensor is_count(const Tensor& x) { return logical_and(x >= 0, remainder(x, 1) == 0); }

/// The gap between 1 and the next number of a floating dtype.
inline double epsilon_of(DType dtype) { return std::ldexp(1.0, 1 - significand_bits(dtype)); }

/// `weight * logarithm`, but 0 for a weight of 0 even if the logarithm is not finite.
inline Tensor weighted(const Tensor& weight, const Tensor& logarithm) {
  return weight * where(logical_or(weight != 0, isfinite(logarithm)), logarithm, 0);
}

}  // namespace wick::distributions
