// Integrals and derivatives of samples
#pragma once

#include <wick/tensor.hpp>

namespace wick {

struct TrapezoidOptions {
  /// The spacing of the samples.
  double dx = 1;
};

struct GradientOptions {
  /// The spacing of the samples, for all dimensions or for each.
  Floats spacing = 1;
  /// The order of the estimate at both ends: 1 or 2.
  std::int64_t edge_order = 1;
};

struct GradientAtOptions {
  /// The order of the estimate at both ends: 1 or 2.
  std::int64_t edge_order = 1;
};

/// The integral along `dim` by the trapezoidal rule.
WICK_OP(trapezoid, keep)
Tensor trapezoid(const Tensor& y, std::int64_t dim = -1, const TrapezoidOptions& options = {});

/// `trapezoid` of samples that were taken at the points `x`.
WICK_OP(trapezoid_at, keep)
Tensor trapezoid(const Tensor& y, const Tensor& x, std::int64_t dim = -1);

/// `trapezoid` up to each sample but the first.
WICK_OP(cumulative_trapezoid, keep)
Tensor cumulative_trapezoid(const Tensor& y, std::int64_t dim = -1,
                            const TrapezoidOptions& options = {});

/// `cumulative_trapezoid` of samples that were taken at the points `x`.
WICK_OP(cumulative_trapezoid_at, keep)
Tensor cumulative_trapezoid(const Tensor& y, const Tensor& x, std::int64_t dim = -1);

/// libtorch reads this number as the spacing. Write `trapezoid(y, dim, {.dx = dx})`.
template <std::floating_point T>
Tensor trapezoid(const Tensor& y, T dx, std::int64_t dim = -1) = delete;
template <std::floating_point T>
Tensor cumulative_trapezoid(const Tensor& y, T dx, std::int64_t dim = -1) = delete;

/// Estimates the derivative of samples along each of `dim`, or along every dimension, by central
/// differences. For autograd's derivatives, see `grad`.
WICK_OP(gradient, keep)
std::vector<Tensor> gradient(const Tensor& x, const Ints& dim = {},
                             const GradientOptions& options = {});

/// `gradient` of samples that were taken at uneven points. `coordinates` has a vector of them for
/// each dimension.
WICK_OP(gradient_at, keep)
std::vector<Tensor> gradient_at(const Tensor& x, const std::vector<Tensor>& coordinates,
                                const Ints& dim = {}, const GradientAtOptions& options = {});

}  // namespace wick
