// Linear systems and inverses
#pragma once

#include <wick/ops/decompositions.hpp>
#include <wick/tensor.hpp>

namespace wick {

struct SolveOptions {
  bool left = true;
};

struct SolveExOptions {
  bool left = true;
  bool check_errors = false;
};

struct InvExOptions {
  bool check_errors = false;
};

struct SolveTriangularOptions {
  bool left = true;
  /// Takes the diagonal as all ones, whatever it holds.
  bool unitriangular = false;
};

struct LuSolveOptions {
  bool left = true;
  /// Solves with the conjugate transpose of the matrix that was factorised.
  bool adjoint = false;
};

struct LstsqOptions {
  /// Singular values up to this fraction of the largest count as zero. The default is the dtype's
  /// epsilon times the matrix's larger size.
  std::optional<double> rcond = {};
};

struct RankOptions {
  /// Singular values up to this count as zero.
  std::optional<double> atol = {};
  /// Singular values up to this fraction of the largest count as zero. Without a positive `atol`,
  /// the default is the dtype's epsilon times the matrix's larger size.
  std::optional<double> rtol = {};
  bool hermitian = false;
};

struct HermitianOptions {
  bool hermitian = false;
};

struct TensorinvOptions {
  /// The number of leading dimensions that form the matrix's rows.
  std::int64_t ind = 2;
};

struct LeastSquares {
  Tensor solution;
  /// The squared error of each column. It is empty unless all matrices are tall and have full rank.
  Tensor residuals;
  Tensor rank;
  Tensor singular_values;
};

/// The X for which `matmul(a, X)` is `b`. Batches broadcast, and `b` may be a vector, or have one
/// for each matrix. A singular matrix is an error.
WICK_OP(solve, float32)
Tensor solve(const Tensor& a, const Tensor& b, const SolveOptions& options = {});

/// `solve`, which reports a failure in `info` and not as an error.
WICK_OP(solve_ex, float32)
ResultInfo solve_ex(const Tensor& a, const Tensor& b, const SolveExOptions& options = {});

/// `solve` for upper or lower triangular matrices, of which it reads only that triangle. A zero on
/// the diagonal gives infinities or NaN.
WICK_OP(solve_triangular, float32)
Tensor solve_triangular(const Tensor& a, const Tensor& b, Flag upper,
                        const SolveTriangularOptions& options = {});

/// `solve`, given the result of `lu_factor`.
WICK_OP(lu_solve, float32)
Tensor lu_solve(const Tensor& lu, const Tensor& pivots, const Tensor& b,
                const LuSolveOptions& options = {});

/// `solve`, given the matrix's Cholesky factor. The right side comes first, as in PyTorch.
WICK_OP(cholesky_solve, float32)
Tensor cholesky_solve(const Tensor& b, const Tensor& factor, const CholeskyOptions& options = {});

/// The inverse of the matrix whose Cholesky factor is `x`.
WICK_OP(cholesky_inverse, float32)
Tensor cholesky_inverse(const Tensor& x, const CholeskyOptions& options = {});

/// The inverse of each matrix. A singular matrix is an error.
WICK_OP(inv, float32) Tensor inv(const Tensor& x);

/// Another name for `inv`.
WICK_OP(inverse, float32) Tensor inverse(const Tensor& x);

/// `inv`, which reports a failure in `info` and not as an error.
WICK_OP(inv_ex, float32) ResultInfo inv_ex(const Tensor& x, const InvExOptions& options = {});

/// The Moore-Penrose pseudoinverse of each matrix.
WICK_OP(pinv, float32) Tensor pinv(const Tensor& x, const RankOptions& options = {});

/// `pinv` with tolerances for each matrix of the batch. Either may be undefined.
WICK_OP(pinv_tensor, float32)
Tensor pinv(const Tensor& x, const OptionalTensor& atol, const OptionalTensor& rtol,
            const HermitianOptions& options = {});

/// The number of each matrix's singular values that are above a tolerance.
WICK_OP(matrix_rank, float32) Tensor matrix_rank(const Tensor& x, const RankOptions& options = {});

/// `matrix_rank` with tolerances for each matrix of the batch. Either may be undefined.
WICK_OP(matrix_rank_tensor, float32)
Tensor matrix_rank(const Tensor& x, const OptionalTensor& atol, const OptionalTensor& rtol,
                   const HermitianOptions& options = {});

/// The X of least norm among those that bring `matmul(a, X)` closest to `b`. It uses the singular
/// value decomposition, so `a` may have any rank.
WICK_OP(lstsq, float32)
LeastSquares lstsq(const Tensor& a, const Tensor& b, const LstsqOptions& options = {});

/// The inverse of `x` under `tensordot`.
WICK_OP(tensorinv, float32) Tensor tensorinv(const Tensor& x, const TensorinvOptions& options = {});

/// The X for which `tensordot(a, X, X.dim())` is `b`. `dims` of `a` are first moved to its end.
WICK_OP(tensorsolve, float32)
Tensor tensorsolve(const Tensor& a, const Tensor& b, const Ints& dims = {});

}  // namespace wick
