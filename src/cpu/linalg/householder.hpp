// Householder reflections, I - tau v vᴴ, with LAPACK's signs. The matrices here are transposed:
// each row holds a column, so that it is contiguous.
#pragma once

#include "cpu/linalg/submatrix.hpp"

namespace wick::cpu::linalg {

template <class T>
struct Reflection {
  T tau;
  RealOf<T> beta;
};

/// Finds the reflection whose adjoint maps x to (beta, 0, 0, …), and replaces x with its v, which
/// starts with 1.
template <class T>
Reflection<T> make_reflection(T* x, int64_t count);

/// The QR decomposition, in place. Row j ends with the tail of the jth v, after a column of R.
template <class T>
void householder_qr(const Submatrix<T>& columns, T* tau);

/// Writes the first columns of the product of the reflections, which are stored as
/// `householder_qr` leaves them.
template <class T>
void multiply_reflections(const Submatrix<T>& columns, const Submatrix<T>& reflections,
                          const T* tau);

}  // namespace wick::cpu::linalg
