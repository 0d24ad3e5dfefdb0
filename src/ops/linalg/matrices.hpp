// The checks, kernel launches and gradient records that the ops of linear algebra share.
#pragma once

#include "ops/positions.hpp"

namespace wick {

using DecompositionKind = kernel::Decomposition::Kind;

/// `name` identifies the argument in the error.
void check_matrices(const Tensor& x, const char* name = "the input");
void check_square(const Tensor& x, const char* name = "the input");

/// Checks the operands of a × X = b or, unless `left` is set, of X × a = b.
void check_system(const Tensor& a, const Tensor& b, bool left);

/// Whether the right side `b` is one vector, or a vector for each matrix of `a`.
inline bool holds_vectors_for(const Tensor& b, const Tensor& a) {
  return b.dim() == 1 || b.shape() == leading(a, 1);
}

/// The values of `x` in a dtype that the decompositions take. Any other dtype than a single or
/// double float, real or complex, is an error. So is a device without those kernels.
Tensor for_decomposition(const Tensor& x);

/// An uninitialised output with these sizes for each matrix of `x`, by default in its dtype.
Tensor allocate_per_matrix(const Tensor& x, const Shape& sizes, std::optional<DType> dtype = {});

/// A kernel's output as the op's own, in the precision of `x`. Autograd must not see it as a view.
Tensor result_like(const Tensor& output, const Tensor& x);

/// If an element of `info` is not 0, throws an error that names that matrix of the batch and says
/// `what` of it. A `{}` in `what` stands for the element.
void check_info(const Tensor& info, const char* what);

/// For the eigenvalues and the singular values.
void check_convergence(const Tensor& info, const Tensor& x);

/// An identity matrix with as many rows as `x`, in its dtype.
Tensor identity_for(const Tensor& x);

/// The differences x[j] - x[i] within each vector, as a matrix.
Tensor pairwise_gaps(const Tensor& x);

/// The phase of a complex eigenvector or singular vector is arbitrary. `slopes` has the loss's
/// derivatives along those phases as its imaginary parts, and they must vanish.
void check_free_of_phases(const Tensor& slopes);

/// `record`, for an op with one input and several outputs. `gradient` takes the outputs' gradients,
/// and then the saved tensors.
void record_factors(Tensors outputs, const Tensor& x, Tensors saved,
                    std::function<Tensor(const Gradients&, const Gradients&)> gradient);

/// `record_factors`, where `gradient` gets nothing for an output that the loss does not use. The
/// values alone have a gradient even where they repeat, and the vectors then have none. Zeros could
/// not tell the two apart: a function of the matrix may vanish at a value where its slope does not.
void record_spectrum(Tensors outputs, const Tensor& x, Tensors saved,
                     std::function<Tensor(const Gradients&, const Gradients&)> gradient);

}  // namespace wick
