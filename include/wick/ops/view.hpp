// Views
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// The indexing of `meshgrid`: matrix (`IJ`), or Cartesian (`XY`), which swaps the first two
/// dimensions.
enum class Indexing : std::uint8_t { IJ = 0, XY = 1 };

struct MeshgridOptions {
  /// Matrix or Cartesian order of the first two dimensions.
  Indexing indexing = Indexing::IJ;
};

struct AsStridedOptions {
  /// Counted from the start of the storage. The default is the input's own.
  std::optional<std::int64_t> storage_offset = {};
};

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

/// Drops every dimension of size 1.
WICK_VIEW(squeeze) Tensor squeeze(const Tensor& x);
WICK_IN_PLACE(squeeze_) Tensor squeeze_(const Tensor& x);

/// Drops each dimension in `dim` that has size 1.
WICK_VIEW(squeeze_dim) Tensor squeeze(const Tensor& x, const Ints& dim);
WICK_IN_PLACE(squeeze_dim_) Tensor squeeze_(const Tensor& x, const Ints& dim);

/// Inserts a dimension of size 1 at `dim`.
WICK_VIEW(unsqueeze) Tensor unsqueeze(const Tensor& x, std::int64_t dim);
WICK_IN_PLACE(unsqueeze_) Tensor unsqueeze_(const Tensor& x, std::int64_t dim);

/// Reorders the dimensions.
WICK_VIEW(permute) Tensor permute(const Tensor& x, const Ints& dims);

/// Swaps two dimensions.
WICK_VIEW(transpose) Tensor transpose(const Tensor& x, std::int64_t dim0, std::int64_t dim1);
WICK_IN_PLACE(transpose_) Tensor transpose_(const Tensor& x, std::int64_t dim0, std::int64_t dim1);

/// Transposes a matrix. A 0-d or 1-d tensor is unchanged.
WICK_VIEW(t) Tensor t(const Tensor& x);
WICK_IN_PLACE(t_) Tensor t_(const Tensor& x);

/// Swaps the last two dimensions.
WICK_VIEW(mT) Tensor mT(const Tensor& x);

/// Moves the dimensions `source` to `destination`, and keeps the order of the others.
WICK_VIEW(movedim) Tensor movedim(const Tensor& x, const Ints& source, const Ints& destination);

/// Broadcasts `x` to `shape`, with no copy. A size of -1 keeps that dimension's size.
WICK_VIEW(expand) Tensor expand(const Tensor& x, const Shape& shape);

/// `expand` to the shape of `other`.
WICK_VIEW(expand_as) Tensor expand_as(const Tensor& x, const Tensor& other);

/// Another name for `expand`.
WICK_VIEW(broadcast_to) Tensor broadcast_to(const Tensor& x, const Shape& shape);

/// Each tensor, expanded to the shape that they all broadcast to.
WICK_VIEW(broadcast_tensors)
std::vector<Tensor> broadcast_tensors(const std::vector<Tensor>& tensors);

/// Coordinate grids: each input vector, broadcast over a grid that has one dimension for each
/// input.
WICK_VIEW(meshgrid)
std::vector<Tensor> meshgrid(const std::vector<Tensor>& tensors,
                             const MeshgridOptions& options = {});

/// Exactly `sections` pieces along `dim`, whose sizes differ by at most one.
WICK_VIEW(tensor_split)
std::vector<Tensor> tensor_split(const Tensor& x, std::int64_t sections, std::int64_t dim = 0);

/// Splits `x` along `dim`, before each of `indices`.
WICK_VIEW(tensor_split_indices)
std::vector<Tensor> tensor_split_indices(const Tensor& x, const Ints& indices,
                                         std::int64_t dim = 0);

/// The diagonal across `dim1` and `dim2` that lies `offset` above the main one. It becomes the last
/// dimension.
WICK_VIEW(diagonal)
Tensor diagonal(const Tensor& x, std::int64_t offset = 0, std::int64_t dim1 = 0,
                std::int64_t dim2 = 1);

/// Sliding windows of `size` along `dimension`, `step` apart. A new last dimension holds each
/// window. If the windows overlap, the view is read-only. For the patches of an image, see
/// `im2col`.
WICK_VIEW(unfold)
Tensor unfold(const Tensor& x, std::int64_t dimension, std::int64_t size, std::int64_t step);

/// A view of the storage of `x` with any shape and strides. If its elements may overlap, it is
/// read-only.
WICK_VIEW(as_strided)
Tensor as_strided(const Tensor& x, const Shape& shape, const Shape& strides,
                  const AsStridedOptions& options = {});
WICK_IN_PLACE(as_strided_)
Tensor as_strided_(const Tensor& x, const Shape& shape, const Shape& strides,
                   const AsStridedOptions& options = {});

/// A tensor that shares the elements of `x`, but is detached from the autograd graph.
WICK_VIEW(detach) Tensor detach(const Tensor& x);

/// `view` in the shape of `other`.
WICK_VIEW(view_as) Tensor view_as(const Tensor& x, const Tensor& other);

/// `reshape` to the shape of `other`.
WICK_VIEW(reshape_as) Tensor reshape_as(const Tensor& x, const Tensor& other);

/// All elements as a contiguous vector. It copies only if it must.
WICK_VIEW(ravel) Tensor ravel(const Tensor& x);

/// The conjugate transpose of each matrix. It is a view if `x` is real, and a copy otherwise.
WICK_VIEW(mH) Tensor mH(const Tensor& x);

/// `diagonal` of the last two dimensions by default. It is PyTorch's `linalg.diagonal`.
WICK_VIEW(linalg_diagonal)
Tensor linalg_diagonal(const Tensor& x, std::int64_t offset = 0, std::int64_t dim1 = -2,
                       std::int64_t dim2 = -1);

/// Makes a 0-d tensor a vector, and returns any other as it is.
WICK_VIEW(atleast_1d) Tensor atleast_1d(const Tensor& x);

/// Adds leading dimensions of size 1 until there are two.
WICK_VIEW(atleast_2d) Tensor atleast_2d(const Tensor& x);

/// `atleast_2d`, and then a last dimension of size 1 if there are only two.
WICK_VIEW(atleast_3d) Tensor atleast_3d(const Tensor& x);

/// `atleast_1d` of each tensor.
WICK_VIEW(atleast_1d_list) std::vector<Tensor> atleast_1d(const std::vector<Tensor>& tensors);

/// `atleast_2d` of each tensor.
WICK_VIEW(atleast_2d_list) std::vector<Tensor> atleast_2d(const std::vector<Tensor>& tensors);

/// `atleast_3d` of each tensor.
WICK_VIEW(atleast_3d_list) std::vector<Tensor> atleast_3d(const std::vector<Tensor>& tensors);

/// `sections` pieces of equal size along dimension 1, or along a vector.
WICK_VIEW(hsplit) std::vector<Tensor> hsplit(const Tensor& x, std::int64_t sections);

/// Splits `x` before each of `indices`, along dimension 1, or along a vector.
WICK_VIEW(hsplit_indices) std::vector<Tensor> hsplit_indices(const Tensor& x, const Ints& indices);

/// `sections` pieces of equal size along dimension 0.
WICK_VIEW(vsplit) std::vector<Tensor> vsplit(const Tensor& x, std::int64_t sections);

/// Splits `x` before each of `indices`, along dimension 0.
WICK_VIEW(vsplit_indices) std::vector<Tensor> vsplit_indices(const Tensor& x, const Ints& indices);

/// `sections` pieces of equal size along dimension 2.
WICK_VIEW(dsplit) std::vector<Tensor> dsplit(const Tensor& x, std::int64_t sections);

/// Splits `x` before each of `indices`, along dimension 2.
WICK_VIEW(dsplit_indices) std::vector<Tensor> dsplit_indices(const Tensor& x, const Ints& indices);

}  // namespace wick
