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

#include <optional>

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

/// A matrix as basis × triangle × basisᴴ. Where no eigenvectors are wanted, the basis is empty.
struct SchurForm {
  EigenMatrix<Complex> triangle;
  EigenMatrix<Complex> basis;
};

std::optional<SchurForm> schur_form(const EigenMatrix<Complex>& a, bool with_basis) {
  const Eigen::ComplexSchur<EigenMatrix<Complex>> schur(a, with_basis);
  if (schur.info() != Eigen::Success) return {};
  return SchurForm{schur.matrixT(), with_basis ? schur.matrixU() : EigenMatrix<Complex>()};
}

/// Makes the 2 × 2 block at row k triangular, by a rotation onto one of its eigenvectors.
void split_block(SchurForm& form, const EigenMatrix<double>& blocks, int64_t k) {
  const double half_gap = (blocks(k, k) - blocks(k + 1, k + 1)) / 2;
  const double below = blocks(k + 1, k);
  Complex root = std::sqrt(Complex(half_gap * half_gap + blocks(k, k + 1) * below));
  if (root.imag() == 0 && half_gap < 0) root = -root;
  const double length = std::hypot(std::abs(half_gap + root), below);
  const Complex cosine = (half_gap + root) / length;
  const double sine = below / length;
  const auto rotate = [sine](Complex& first, Complex& second, Complex cosine) {
    const Complex rotated = cosine * first + sine * second;
    second = std::conj(cosine) * second - sine * first;
    first = rotated;
  };
  auto& [triangle, basis] = form;
  for (int64_t j = k; j < triangle.cols(); ++j)
    rotate(triangle(k, j), triangle(k + 1, j), std::conj(cosine));
  for (int64_t i = 0; i <= k + 1; ++i) rotate(triangle(i, k), triangle(i, k + 1), cosine);
  for (int64_t i = 0; i < basis.rows(); ++i) rotate(basis(i, k), basis(i, k + 1), cosine);
  const double middle = blocks(k + 1, k + 1) + half_gap;
  triangle(k, k) = middle + root;
  triangle(k + 1, k + 1) = middle - root;
}

/// The real Schur form comes first, so each eigenvalue is exactly real, or exactly the conjugate of
/// its neighbour. Eigen's `EigenSolver` gives wrong vectors for a pair that is nearly real.
std::optional<SchurForm> schur_form(const EigenMatrix<double>& a, bool with_basis) {
  const Eigen::RealSchur<EigenMatrix<double>> schur(a, with_basis);
  if (schur.info() != Eigen::Success) return {};
  const EigenMatrix<double>& blocks = schur.matrixT();
  SchurForm form{blocks.cast<Complex>(), {}};
  if (with_basis) form.basis = schur.matrixU().cast<Complex>();
  for (int64_t k = 0; k + 1 < a.rows(); ++k) {
    if (blocks(k + 1, k) != 0) split_block(form, blocks, k++);
  }
  return form;
}

/// The eigenvectors come from back substitution. Eigen's own does not rescale them on the way, so
/// it overflows on a defective matrix.
void find_eigenvectors(SchurForm& form, const Submatrix<Complex>& vectors) {
  constexpr double kLeastGap = std::numeric_limits<double>::epsilon();
  const EigenMatrix<Complex>& triangle = form.triangle;
  const int64_t n = vectors.rows;
  Workspace<Complex> solutions(n, n);
  for (int64_t k = 0; k < n; ++k) {
    const double least = kLeastGap * std::max(std::abs(triangle(k, k)), kLeastGap);
    Complex* x = solutions.at(k);
    std::fill_n(x, n, Complex());
    x[k] = 1;
    for (int64_t j = k; j > 0; --j) {
      for (int64_t i = 0; i < j; ++i) x[i] += triangle(i, j) * x[j];
      const Complex gap = triangle(k, k) - triangle(j - 1, j - 1);
      x[j - 1] /= std::abs(gap) < least ? least : gap;
      if (const double size = std::abs(x[j - 1]); size > 1 / kLeastGap)
        std::for_each(x, x + k + 1, [size](Complex& element) { element /= size; });
    }
  }
  // Eigen stores columns, so this is the transpose of the Schur vectors.
  multiply(vectors, solutions, {form.basis.data(), n, n, n}, Update::Assign);
}

/// Gives a real matrix's real eigenvalues real vectors, and its conjugate pairs conjugate ones.
void restore_symmetry(const Complex* values, const Submatrix<Complex>& vectors) {
  for (int64_t i = 0; i < vectors.rows; ++i) {
    for (int64_t j = 0; j < vectors.columns; ++j) {
      if (values[i].imag() == 0) vectors(i, j).imag(0);
      if (values[i].imag() < 0) vectors(i, j) = std::conj(vectors(i - 1, j));
    }
  }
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
  const double scale = peak > 0 ? std::ldexp(1.0, std::ilogb(peak)) : 1;
  for (int64_t i = 0; i < n * n; ++i) matrix(i) /= scale;
  const std::vector<double> scales = balance(matrix);

  std::optional<SchurForm> form = schur_form(matrix, vectors.rows > 0);
  if (!form) return false;
  for (int64_t i = 0; i < n; ++i) values[i] = form->triangle(i, i) * scale;
  if (vectors.rows == 0) return true;
  find_eigenvectors(*form, vectors);
  for (int64_t i = 0; i < vectors.rows; ++i) {
    for (int64_t j = 0; j < n; ++j) vectors(i, j) *= scales[j];
    normalize_eigenvector(vectors.at(i), n);
  }
  if constexpr (std::same_as<T, double>) {
    restore_symmetry(values, vectors);
    for (int64_t i = 0; i < n; ++i) normalize_eigenvector(vectors.at(i), n);
  }
  return true;
}

template bool general_eigenpairs(const Submatrix<double>&, Complex*, const Submatrix<Complex>&);
template bool general_eigenpairs(const Submatrix<Complex>&, Complex*, const Submatrix<Complex>&);

}  // namespace wick::cpu::linalg
