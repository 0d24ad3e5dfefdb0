// Matrix decompositions
#pragma once

#include <wick/generator.hpp>
#include <wick/tensor.hpp>

namespace wick {

/// What `qr` gives for an M × N matrix, where K is the smaller size. `Reduced` gives a Q of M × K,
/// and `Complete` one of M × M. `R` gives an empty Q.
enum class QrMode : std::uint8_t { Reduced = 0, Complete = 1, R = 2 };

struct CholeskyOptions {
  /// Whether the Cholesky factor is the upper triangular one.
  bool upper = false;
};

struct CholeskyExOptions {
  /// Whether the Cholesky factor is the upper triangular one.
  bool upper = false;
  bool check_errors = false;
};

struct LuOptions {
  /// Whether rows are swapped. Without that, the factors may not exist or may be inaccurate.
  bool pivot = true;
};

struct LuExOptions {
  /// Whether rows are swapped. Without that, the factors may not exist or may be inaccurate.
  bool pivot = true;
  bool check_errors = false;
};

struct LuUnpackOptions {
  /// If it is false, L and U are empty.
  bool unpack_data = true;
  /// If it is false, P is empty.
  bool unpack_pivots = true;
};

struct QrOptions {
  /// The size of Q.
  QrMode mode = QrMode::Reduced;
};

struct EighOptions {
  /// Reads the upper triangle, and not the lower one.
  bool upper = false;
};

struct SvdOptions {
  /// Makes U and Vh square. Otherwise they have only as many vectors as there are singular values.
  bool full_matrices = true;
};

struct SvdLowrankOptions {
  /// The number of singular values. It should be a little above the rank that is wanted.
  std::int64_t q = 6;
  /// The number of subspace iterations, each of which sharpens the result.
  std::int64_t niter = 2;
  /// Subtracted from the input first.
  OptionalTensor m = {};
  std::optional<Generator> generator = {};
};

struct PcaLowrankOptions {
  /// The number of components. The default is 6, or all of them if there are fewer.
  std::optional<std::int64_t> q = {};
  /// Subtracts each column's mean first.
  bool center = true;
  /// The number of subspace iterations, each of which sharpens the result.
  std::int64_t niter = 2;
  std::optional<Generator> generator = {};
};

struct ResultInfo {
  Tensor result;
  /// For each matrix, an int32: 0, or the row at which its factorisation failed, counted from 1.
  Tensor info;
};

struct LuFactors {
  Tensor p;
  Tensor l;
  Tensor u;
};

struct PackedLu {
  /// U, and below the diagonal L, whose own diagonal is all ones.
  Tensor lu;
  /// The int32 row that each row was swapped with, in turn. Rows count from 1, as in LAPACK.
  Tensor pivots;
};

struct PackedLuInfo {
  Tensor lu;
  Tensor pivots;
  Tensor info;
};

struct QrFactors {
  Tensor q;
  Tensor r;
};

struct PackedQr {
  /// R, and below the diagonal the Householder vectors.
  Tensor a;
  Tensor tau;
};

struct Eigenpairs {
  Tensor eigenvalues;
  /// Each column is an eigenvector of norm 1. Its sign or its phase is arbitrary.
  Tensor eigenvectors;
};

struct SvdFactors {
  Tensor u;
  Tensor s;
  Tensor vh;
};

struct LowRankFactors {
  Tensor u;
  Tensor s;
  /// Unlike in `svd`, the right singular vectors are columns.
  Tensor v;
};

/// The lower triangular L for which each matrix is `matmul(L, mH(L))`. It reads only that triangle.
/// A matrix that is not positive definite is an error.
WICK_OP(cholesky, float32) Tensor cholesky(const Tensor& x, const CholeskyOptions& options = {});

/// `cholesky`, which reports a failure in `info` and not as an error.
WICK_OP(cholesky_ex, float32)
ResultInfo cholesky_ex(const Tensor& x, const CholeskyExOptions& options = {});

/// The LU decomposition with partial pivoting: each matrix is the product of P, L and U. Without
/// pivoting, P is empty.
WICK_OP(lu, float32) LuFactors lu(const Tensor& x, const LuOptions& options = {});

/// `lu` in the packed form that `lu_solve` takes. A zero on the diagonal of U is an error.
WICK_OP(lu_factor, float32) PackedLu lu_factor(const Tensor& x, const LuOptions& options = {});

/// `lu_factor`, which reports a failure in `info` and not as an error.
WICK_OP(lu_factor_ex, float32)
PackedLuInfo lu_factor_ex(const Tensor& x, const LuExOptions& options = {});

/// The matrices P, L and U, from the result of `lu_factor`.
WICK_OP(lu_unpack, keep)
LuFactors lu_unpack(const Tensor& lu, const Tensor& pivots, const LuUnpackOptions& options = {});

/// The QR decomposition: Q has orthonormal columns, and R is upper triangular.
WICK_OP(qr, float32) QrFactors qr(const Tensor& x, const QrOptions& options = {});

/// `qr` in LAPACK's packed form. It has no gradient.
WICK_OP(geqrf, float32) PackedQr geqrf(const Tensor& x);

/// The first columns of a product of Householder reflections. It turns the result of `geqrf` into
/// Q.
WICK_OP(householder_product, float32)
Tensor householder_product(const Tensor& x, const Tensor& tau);

/// The eigenvalues of each symmetric or Hermitian matrix, in ascending order, and its eigenvectors.
/// It reads only one triangle.
WICK_OP(eigh, float32) Eigenpairs eigh(const Tensor& x, const EighOptions& options = {});

/// The eigenvalues of `eigh`, which are much faster to find alone.
WICK_OP(eigvalsh, float32) Tensor eigvalsh(const Tensor& x, const EighOptions& options = {});

/// The eigenvalues and eigenvectors of each square matrix. They are complex, and in no order.
WICK_OP(eig, float32) Eigenpairs eig(const Tensor& x);

/// The eigenvalues of `eig`.
WICK_OP(eigvals, float32) Tensor eigvals(const Tensor& x);

/// The singular value decomposition: each matrix is the product of U, the diagonal matrix of S, and
/// Vh. S descends. It is PyTorch's `linalg.svd`.
WICK_OP(svd, float32) SvdFactors svd(const Tensor& x, const SvdOptions& options = {});

/// libtorch's `svd` gives reduced factors and V, and `linalg.svd` full ones and Vh. Pass the option
/// `full_matrices`.
SvdFactors svd(const Tensor& x) = delete;

/// The singular values of `svd`, which are much faster to find alone.
WICK_OP(svdvals, float32) Tensor svdvals(const Tensor& x);

/// An approximation of the largest singular values and their vectors, from a random projection.
WICK_OP(svd_lowrank, float32)
LowRankFactors svd_lowrank(const Tensor& x, const SvdLowrankOptions& options = {});

/// Principal component analysis of the rows of `x`, by `svd_lowrank`. The columns of V are the
/// principal directions.
WICK_OP(pca_lowrank, float32)
LowRankFactors pca_lowrank(const Tensor& x, const PcaLowrankOptions& options = {});

}  // namespace wick
