// Diagonals and triangles
#pragma once

#include <wick/tensor.hpp>

namespace wick {

struct DiagonalOptions {
  /// How far above the main diagonal, or below it if negative.
  std::int64_t diagonal = 0;
};

struct TriangleIndicesOptions {
  /// How far above the main diagonal the triangle's edge lies, or below it if negative.
  std::int64_t offset = 0;
  /// The default is int64, and int32 is the other choice.
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
};

/// A matrix with a vector on its diagonal, or a copy of the diagonal of a matrix.
WICK_OP(diag, keep) Tensor diag(const Tensor& x, const DiagonalOptions& options = {});

/// A tensor whose `diagonal(offset, dim1, dim2)` is `x`, with zeros elsewhere.
WICK_OP(diag_embed, keep)
Tensor diag_embed(const Tensor& x, std::int64_t offset = 0, std::int64_t dim1 = -2,
                  std::int64_t dim2 = -1);

/// The block-diagonal matrix of `tensors`. A vector counts as a row.
WICK_OP(block_diag, keep) Tensor block_diag(const std::vector<Tensor>& tensors);

/// The lower triangle of each matrix, with zeros above the diagonal.
WICK_OP(tril, keep) Tensor tril(const Tensor& x, const DiagonalOptions& options = {});
WICK_IN_PLACE(tril_) Tensor tril_(const Tensor& x, const DiagonalOptions& options = {});

/// The upper triangle of each matrix, with zeros below the diagonal.
WICK_OP(triu, keep) Tensor triu(const Tensor& x, const DiagonalOptions& options = {});
WICK_IN_PLACE(triu_) Tensor triu_(const Tensor& x, const DiagonalOptions& options = {});

/// The row and column indices, as [2, N], of the lower triangle of a `row` by `col` matrix.
WICK_OP(tril_indices, keep)
Tensor tril_indices(std::int64_t row, std::int64_t col, const TriangleIndicesOptions& options = {});

/// The row and column indices, as [2, N], of the upper triangle of a `row` by `col` matrix.
WICK_OP(triu_indices, keep)
Tensor triu_indices(std::int64_t row, std::int64_t col, const TriangleIndicesOptions& options = {});

/// A matrix with all the elements of `x` on its diagonal.
WICK_OP(diagflat, keep) Tensor diagflat(const Tensor& x, std::int64_t offset = 0);

}  // namespace wick
