// Complex numbers
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// The complex conjugate, as a copy. A real tensor is returned as it is.
WICK_OP(conj, keep) Tensor conj(const Tensor& x);

/// The real and imaginary parts of a complex tensor, along a new last dimension of size 2.
WICK_VIEW(view_as_real) Tensor view_as_real(const Tensor& x);

/// The inverse of `view_as_real`. Each real and imaginary pair must be adjacent in memory, at an
/// even offset.
WICK_VIEW(view_as_complex) Tensor view_as_complex(const Tensor& x);

/// The real parts, or a real tensor itself.
WICK_VIEW(real) Tensor real(const Tensor& x);

/// The imaginary parts of a complex tensor.
WICK_VIEW(imag) Tensor imag(const Tensor& x);

/// Complex numbers from their real and imaginary parts, which must have the same floating-point
/// dtype.
WICK_OP(complex, keep) Tensor complex(const Tensor& real, const Tensor& imag);

/// Complex numbers from their magnitudes and their angles in radians.
WICK_OP(polar, keep) Tensor polar(const Tensor& abs, const Tensor& angle);

/// The angle of each element, in radians.
WICK_OP(angle, keep) Tensor angle(const Tensor& x);

/// `x / abs(x)`, which is 0 at 0.
WICK_OP(sgn, keep) Tensor sgn(const Tensor& x);
WICK_IN_PLACE(sgn_) Tensor sgn_(const Tensor& x);

}  // namespace wick
