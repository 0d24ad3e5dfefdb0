// Reduces a square matrix to two diagonals by Householder reflections, which is the first step of
// the Hermitian eigenproblem and of the SVD.
#pragma once

#include <vector>

#include "cpu/linalg/submatrix.hpp"

namespace wick::cpu::linalg {

/// A symmetric tridiagonal matrix, or an upper bidiagonal one. It is real even if the input is not.
struct TwoDiagonals {
  explicit TwoDiagonals(int64_t size) : main(size), upper(size) {}

  std::vector<double> main;
  /// Its last element is 0.
  std::vector<double> upper;
};

/// For the Hermitian `a`, given by its upper triangle, finds T and the unitary Z with a = Zᴴ T Z.
/// It destroys `a`, and writes Z unless that has no rows.
template <class T>
TwoDiagonals tridiagonalize(const Submatrix<T>& a, const Submatrix<T>& z);

/// Finds B, and the unitary L and R with a = Lᵀ B R. It destroys `a`, and writes L and R unless
/// they have no rows.
template <class T>
TwoDiagonals bidiagonalize(const Submatrix<T>& a, const Submatrix<T>& left,
                           const Submatrix<T>& right);

}  // namespace wick::cpu::linalg
