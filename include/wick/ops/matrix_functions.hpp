// Determinants, powers and norms of matrices
#pragma once

#include <wick/ops/distance.hpp>
#include <wick/tensor.hpp>

namespace wick {

struct VanderOptions {
  /// The number of columns. The default is the number of elements in a vector.
  std::optional<std::int64_t> n = {};
};

struct SignedLogDeterminant {
  /// 1, -1 or a complex number of magnitude 1. It is 0 for a singular matrix.
  Tensor sign;
  Tensor logabsdet;
};

/// The determinant of each matrix.
WICK_OP(det, float32) Tensor det(const Tensor& x);

/// The sign of each determinant, and the logarithm of its magnitude, which does not overflow.
WICK_OP(slogdet, float32) SignedLogDeterminant slogdet(const Tensor& x);

/// The logarithm of each determinant. It is NaN where a real determinant is negative.
WICK_OP(logdet, float32) Tensor logdet(const Tensor& x);

/// Raises each matrix to an integer power. A negative one inverts it.
WICK_OP(matrix_power, keep) Tensor matrix_power(const Tensor& x, std::int64_t n);

/// A fraction would be rounded to an integer. Raise the eigenvalues to it instead.
template <std::floating_point T>
Tensor matrix_power(const Tensor& x, T n) = delete;

/// The matrix exponential of each matrix.
WICK_OP(matrix_exp, keep) Tensor matrix_exp(const Tensor& x);

/// The Vandermonde matrix of each vector, whose columns are its powers from 0 upward. It is
/// PyTorch's `linalg.vander`.
WICK_OP(linalg_vander, keep)
Tensor linalg_vander(const Tensor& x, const VanderOptions& options = {});

/// The norm of the matrices that lie along `dim`. With no order it is the Frobenius norm. Order 1
/// gives the largest column sum of magnitudes, infinity the largest row sum, and 2 the largest
/// singular value. Their negatives give the smallest.
WICK_OP(matrix_norm, gpu_float32)
Tensor matrix_norm(const Tensor& x, std::optional<double> ord = {}, const Ints& dim = {-2, -1},
                   Flag keepdim = false, const VectorNormOptions& options = {});

/// The sum of the singular values of the matrices that lie along `dim`.
WICK_OP(nuclear_norm, float32)
Tensor nuclear_norm(const Tensor& x, const Ints& dim = {-2, -1}, Flag keepdim = false,
                    const VectorNormOptions& options = {});

/// `vector_norm` along one dimension, or `matrix_norm` along two. With neither an order nor `dim`,
/// it is the 2-norm of all elements. It is PyTorch's `linalg.norm`.
WICK_OP(linalg_norm, gpu_float32)
Tensor linalg_norm(const Tensor& x, std::optional<double> ord = {}, const Ints& dim = {},
                   Flag keepdim = false, const VectorNormOptions& options = {});

/// The condition number of each matrix, in the `matrix_norm` of order `p`.
WICK_OP(cond, float32) Tensor cond(const Tensor& x, double p = 2);

/// The condition number of each matrix, in the Frobenius norm "fro" or the nuclear norm "nuc".
WICK_OP(cond_named, float32) Tensor cond(const Tensor& x, std::string_view p);

}  // namespace wick
