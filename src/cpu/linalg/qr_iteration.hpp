// The implicit QR algorithm, which makes two diagonals into one by Givens rotations. The same
// rotations are applied to the rows of the vectors, unless those have no rows. Each function
// returns false if the input is not finite, or if the iteration does not converge.
#pragma once

#include "cpu/linalg/condensed_forms.hpp"

namespace wick::cpu::linalg {

/// Leaves the eigenvalues on the main diagonal, in no order.
template <class R>
bool diagonalize_tridiagonal(TwoDiagonals& matrix, const Submatrix<R>& vectors);

/// Leaves the singular values on the main diagonal, in no order and with either sign.
template <class R>
bool diagonalize_bidiagonal(TwoDiagonals& matrix, const Submatrix<R>& left,
                            const Submatrix<R>& right);

}  // namespace wick::cpu::linalg
