// The eigenvalues and singular values of square matrices. Each vector is a row of its matrix, which
// has no rows if no vectors are wanted. Each function returns false if the input is not finite, or
// if its iteration does not converge.
#pragma once

#include "cpu/linalg/submatrix.hpp"

namespace wick::cpu::linalg {

/// For a Hermitian matrix, given by its lower triangle. The values ascend.
template <class T>
bool hermitian_eigenpairs(const Submatrix<T>& a, RealOf<T>* values, const Submatrix<T>& vectors);

/// a = leftᵀ × diag(values) × right. The values descend.
template <class T>
bool singular_triplets(const Submatrix<T>& a, RealOf<T>* values, const Submatrix<T>& left,
                       const Submatrix<T>& right);

/// For any matrix of double or `Complex`. The vectors must be contiguous. Each vector has norm 1,
/// and its largest element is real.
template <class T>
bool general_eigenpairs(const Submatrix<T>& a, Complex* values, const Submatrix<Complex>& vectors);

}  // namespace wick::cpu::linalg
