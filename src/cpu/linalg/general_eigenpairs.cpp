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

#include "cpu/linalg/products.hpp"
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

/// A real matrix has a solver of its own, whose real eigenvalues have no imaginary part at all.
bool solve_eigenproblem(const EigenMatrix<double>& a, Complex* values,
                        const Submatrix<Complex>& vectors) {
  const Eigen::EigenSolver<EigenMatrix<double>> solver(a, vectors.rows > 0);
  if (solver.info() != Eigen::Success) return false;
  std::copy_n(solver.eigenvalues().data(), a.rows(), values);
  if (vectors.rows > 0) std::copy_n(solver.eigenvectors().data(), a.size(), vectors.data);
  return true;
}

/// The eigenvectors come from the Schur form by back substitution. Eigen's own does not rescale
/// them on the way, so it overflows on a defective matrix.
bool solve_eigenproblem(const EigenMatrix<Complex>& a, Complex* values,
                        const Submatrix<Complex>& vectors) {
  constexpr double kLeastGap = std::numeric_limits<double>::epsilon();
  const int64_t n = a.rows();
  const Eigen::ComplexSchur<EigenMatrix<Complex>> schur(a, vectors.rows > 0);
  if (schur.info() != Eigen::Success) return false;
  const EigenMatrix<Complex>& triangle = schur.matrixT();
  for (int64_t k = 0; k < n; ++k) values[k] = triangle(k, k);
  if (vectors.rows == 0) return true;
  Workspace<Complex> solutions(n, n);
  for (int64_t k = 0; k < n; ++k) {
    Complex* x = solutions.at(k);
    std::fill_n(x, n, Complex());
    x[k] = 1;
    for (int64_t j = k; j > 0; --j) {
      for (int64_t i = 0; i < j; ++i) x[i] += triangle(i, j) * x[j];
      const Complex gap = values[k] - values[j - 1];
      const double least = kLeastGap * std::max(std::abs(values[k]), kLeastGap);
      x[j - 1] /= std::abs(gap) < least ? least : gap;
      if (const double size = std::abs(x[j - 1]); size > 1 / kLeastGap)
        std::for_each(x, x + k + 1, [size](Complex& element) { element /= size; });
    }
  }
  // Eigen stores columns, so this is the transpose of the Schur vectors.
  multiply(vectors, solutions, {const_cast<Complex*>(schur.matrixU().data()), n, n, n},
           Update::Assign);
  return true;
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

  if (!solve_eigenproblem(matrix, values, vectors)) return false;
  for (int64_t i = 0; i < n; ++i) values[i] *= scale;
  for (int64_t i = 0; i < vectors.rows; ++i) {
    for (int64_t j = 0; j < n; ++j) vectors(i, j) *= scales[j];
    normalize_eigenvector(vectors.at(i), n);
  }
  return true;
}

template bool general_eigenpairs(const Submatrix<double>&, Complex*, const Submatrix<Complex>&);
template bool general_eigenpairs(const Submatrix<Complex>&, Complex*, const Submatrix<Complex>&);

}  // namespace wick::cpu::linalg
