// The nonsymmetric eigenproblem, by Eigen's Hessenberg reduction and QR algorithm, after balancing.
// Eigen compiles slowly, so no other file includes it.

// Eigen must use none of its LGPL parts, and no large part of a thread's small stack. Without its
// vector code, it compiles in half the time.
#define EIGEN_MPL2_ONLY
#define EIGEN_STACK_ALLOCATION_LIMIT 4096
#define EIGEN_DONT_VECTORIZE
#define EIGEN_NO_DEBUG
#define EIGEN_NO_IO

#include <eigen3/Eigen/Eigenvalues>

#include "cpu/linalg/spectra.hpp"

namespace wick::cpu::linalg {
namespace {

template <class T>
using EigenMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

/// Parlett and Reinsch's balancing: a becomes D⁻¹ a D, whose rows are about as long as its columns.
/// The errors grow with the norm, which that can shrink by many orders. Returns the diagonal of D.
template <class T>
std::vector<double> balance(EigenMatrix<T>& a) {
  const Eigen::Index n = a.rows();
  std::vector<double> scales(n, 1.0);
  for (bool changed = true; changed;) {
    changed = false;
    for (Eigen::Index i = 0; i < n; ++i) {
      double column = 0;
      double row = 0;
      for (Eigen::Index j = 0; j < n; ++j) {
        column += std::abs(a(j, i));
        row += std::abs(a(i, j));
      }
      if (!std::isnormal(column) || !std::isnormal(row)) continue;
      const double factor = std::ldexp(1.0, (std::ilogb(row) - std::ilogb(column)) / 2);
      const bool gains = column * factor + row / factor < 0.95 * (column + row);
      if (!gains || std::abs(std::ilogb(scales[i] * factor)) > 400) continue;
      for (Eigen::Index j = 0; j < n; ++j) {
        a(j, i) *= factor;
        a(i, j) /= factor;
      }
      scales[i] *= factor;
      changed = true;
    }
  }
  return scales;
}

void normalize_eigenvector(Complex* x, int64_t count) {
  int64_t largest = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (std::norm(x[i]) > std::norm(x[largest])) largest = i;
  }
  const Complex peak = x[largest];
  double squares = 0;
  for (int64_t i = 0; i < count; ++i) {
    x[i] = i == largest ? 1 : x[i] / peak;
    squares += std::norm(x[i]);
  }
  for (int64_t i = 0; i < count; ++i) x[i] /= std::sqrt(squares);
}

}  // namespace

template <class T>
bool general_eigenpairs(const Submatrix<T>& a, Complex* values, const Submatrix<Complex>& vectors) {
  const int64_t n = a.rows;
  if (n == 0) return true;
  EigenMatrix<T> matrix(n, n);
  double peak = 0;
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j < n; ++j) {
      matrix(i, j) = a(i, j);
      if (!std::isfinite(std::abs(a(i, j)))) return false;
      peak = std::max(peak, std::abs(a(i, j)));
    }
  }
  // Eigen squares the elements, so they are brought near 1.
  const double scale = std::isnormal(peak) ? std::ldexp(1.0, std::ilogb(peak)) : 1;
  for (int64_t i = 0; i < n * n; ++i) matrix(i) /= scale;
  const std::vector<double> scales = balance(matrix);

  // A real matrix has a solver of its own, whose real eigenvalues have no imaginary part at all.
  using Solver = std::conditional_t<kIsComplex<T>, Eigen::ComplexEigenSolver<EigenMatrix<T>>,
                                    Eigen::EigenSolver<EigenMatrix<T>>>;
  const Solver solver(matrix, vectors.rows > 0);
  if (solver.info() != Eigen::Success) return false;
  for (int64_t i = 0; i < n; ++i) values[i] = solver.eigenvalues()(i) * scale;
  if (vectors.rows == 0) return true;
  const auto& columns = solver.eigenvectors();
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j < n; ++j) vectors(i, j) = columns(j, i) * scales[j];
    normalize_eigenvector(vectors.at(i), n);
  }
  return true;
}

template bool general_eigenpairs(const Submatrix<double>&, Complex*, const Submatrix<Complex>&);
template bool general_eigenpairs(const Submatrix<Complex>&, Complex*, const Submatrix<Complex>&);

}  // namespace wick::cpu::linalg
