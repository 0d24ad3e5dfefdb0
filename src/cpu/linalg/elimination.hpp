// Gaussian elimination: the Cholesky and LU decompositions, in place. Each returns 0, or the row at
// which it failed, counted from 1.
#pragma once

#include "cpu/linalg/submatrix.hpp"

namespace wick::cpu::linalg {

/// Replaces a Hermitian matrix, given by its upper triangle, with the U for which it is UᴴU.
template <class T>
int64_t cholesky(const Submatrix<T>& a);

/// Leaves U, and below the diagonal L. `pivots` gets the row that each row was swapped with,
/// counted from 1. A zero pivot is a failure, but the elimination goes on.
template <class T>
int64_t lu(const Submatrix<T>& a, std::int32_t* pivots, bool pivoting);

}  // namespace wick::cpu::linalg
