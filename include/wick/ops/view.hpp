// Views
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// The same elements in another shape, in which one size may be -1. It is an error if the strides
/// do not allow it.
WICK_VIEW(view) Tensor view(const Tensor& x, const Shape& shape);

/// `view` where the strides allow it, and a copy otherwise.
WICK_VIEW(reshape) Tensor reshape(const Tensor& x, const Shape& shape);

/// Merges the dimensions from `start_dim` to `end_dim`, as `reshape` does.
WICK_VIEW(flatten)
Tensor flatten(const Tensor& x, std::int64_t start_dim = 0, std::int64_t end_dim = -1);

/// Splits `dim` into `sizes`, of which one may be -1.
WICK_VIEW(unflatten) Tensor unflatten(const Tensor& x, std::int64_t dim, const Shape& sizes);

/// Drops those of the dimensions `dim`, or of all, that have size 1.
WICK_VIEW(squeeze) Tensor squeeze(const Tensor& x, const Ints& dim = {});

/// Inserts a dimension of size 1 at `dim`.
WICK_VIEW(unsqueeze) Tensor unsqueeze(const Tensor& x, std::int64_t dim);

/// Reorders the dimensions.
WICK_VIEW(permute) Tensor permute(const Tensor& x, const Ints& dims);

/// Swaps two dimensions.
WICK_VIEW(transpose) Tensor transpose(const Tensor& x, std::int64_t dim0, std::int64_t dim1);

/// Transposes a matrix. Fewer dimensions stay as they are.
WICK_VIEW(t) Tensor t(const Tensor& x);

/// Swaps the last two dimensions.
WICK_VIEW(mT) Tensor mT(const Tensor& x);

/// Moves the dimensions `source` to `destination`, and keeps the order of the others.
WICK_VIEW(movedim) Tensor movedim(const Tensor& x, const Ints& source, const Ints& destination);

/// Repeats dimensions of size 1, and adds leading ones, with no copy. -1 keeps a size.
WICK_VIEW(expand) Tensor expand(const Tensor& x, const Shape& shape);

/// `expand` to the shape of `other`.
WICK_VIEW(expand_as) Tensor expand_as(const Tensor& x, const Tensor& other);

/// The same elements, cut from the graph.
WICK_VIEW(detach) Tensor detach(const Tensor& x);

}  // namespace wick
