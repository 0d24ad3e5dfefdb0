#include <algorithm>

#include "ops/dimensions.hpp"
#include "ops/positions.hpp"

namespace wick {
namespace {

/// A mask of the elements that lie outside the lower, or the upper, triangle of each matrix.
Tensor outside_triangle(const Tensor& x, int64_t diagonal, bool lower) {
  if (x.dim() < 2) fail(ErrorKind::Shape, "{} has fewer than 2 dimensions", x.shape());
  const int64_t above = std::clamp(diagonal, -x.size(-2), x.size(-1));
  const TensorOptions there{.device = x.device()};
  const Tensor edges = unsqueeze(arange(above, above + x.size(-2), there), 1);
  const Tensor columns = arange(x.size(-1), there);
  return lower ? columns > edges : columns < edges;
}

/// The row and column indices, in row-major order, of the elements at most `offset` above the
/// diagonal. Each row has one more of them than the last, until the rows are full.
Tensor lower_positions(int64_t rows, int64_t columns, int64_t offset, Device device) {
  const int64_t first_row = std::max<int64_t>(-offset, 0);
  const int64_t first_length = checked_add(std::max<int64_t>(offset, 0), 1);
  const int64_t growing = std::clamp<int64_t>(columns - first_length, 0, rows - first_row);
  const int64_t full = rows - first_row - growing;
  const int64_t odd = checked_add(first_length, first_length - 1);
  const auto start_of = [&](const Tensor& row) { return floor_divide((row + odd) * row, 2); };

  const Tensor early =
      arange(checked_mul(checked_add(growing, odd), growing) / 2, {.device = device});
  // This inverts `start_of` by the quadratic formula, in the form that avoids cancellation.
  // Rounding leaves the guess at most one too high.
  const auto linear = static_cast<double>(odd);
  const Tensor count = to(early, DType::Float64);
  const Tensor guess =
      to(4 * count / (sqrt(8 * count + linear * linear) + linear) + 0.5, DType::Int64);
  const Tensor row = where(start_of(guess) > early, guess - 1, guess);

  const Tensor late = arange(checked_mul(full, columns), {.device = device});
  const int64_t width = std::max<int64_t>(columns, 1);
  return stack({cat({row, floor_divide(late, width) + growing}) + first_row,
                cat({early - start_of(row), late % width})});
}

Tensor triangle_indices(int64_t rows, int64_t columns, const TriangleIndicesOptions& options,
                        bool lower) {
  if (rows < 0 || columns < 0)
    fail(ErrorKind::Value, "a matrix cannot have {} rows and {} columns", rows, columns);
  const DType dtype = options.dtype.value_or(DType::Int64);
  if (dtype != DType::Int64 && dtype != DType::Int32)
    fail(ErrorKind::DType, "the dtype must be int64 or int32, not {}", dtype);
  const Device device = placed(options.device);
  const int64_t offset = std::clamp(options.offset, -rows, columns);
  if (lower) return to(lower_positions(rows, columns, offset, device), dtype);
  // The upper triangle is a lower one, rotated by 180 degrees.
  const Tensor turned = flip(lower_positions(rows, columns, columns - rows - offset, device), 1);
  return to(stack({rows - 1 - turned[0], columns - 1 - turned[1]}), dtype);
}

}  // namespace

Tensor diag(const Tensor& x, const DiagonalOptions& options) {
  const Op op("diag");
  if (x.dim() != 1 && x.dim() != 2)
    fail(ErrorKind::Shape, "the tensor must be 1-d or 2-d, not {}", x.shape());
  return x.dim() == 1 ? diag_embed(x, options.diagonal) : clone(diagonal(x, options.diagonal));
}

Tensor diag_embed(const Tensor& x, int64_t offset, int64_t dim1, int64_t dim2) {
  const Op op("diag_embed");
  if (x.dim() == 0)
    fail(ErrorKind::Shape, "the tensor needs a dimension to lay along the diagonal");
  const Shape dims = distinct_dims({dim1, dim2}, x.dim() + 1);
  const int64_t side = checked_add(x.size(-1), checked_mul(offset, offset < 0 ? -1 : 1));
  Shape shape = leading(x, 1);
  shape.insert(shape.begin() + std::ranges::min(dims), side);
  shape.insert(shape.begin() + std::ranges::max(dims), side);
  Tensor y = zeros_for(shape, x);
  copy_(diagonal(y, offset, dim1, dim2), detach(x));
  record(y, {x}, [=](const Tensor& grad) { return diagonal(grad, offset, dim1, dim2); });
  return y;
}

Tensor block_diag(const std::vector<Tensor>& tensors) {
  const Op op("block_diag");
  if (tensors.empty()) fail(ErrorKind::Value, "there must be at least one tensor");
  std::vector<Tensor> blocks;
  int64_t after = 0;
  for (const Tensor& x : tensors) {
    if (x.dim() > 2)
      fail(ErrorKind::Shape, "tensor {} is {}, which has more than 2 dimensions", blocks.size(),
           x.shape());
    blocks.push_back(raised_to_rank(x, 2));
    after = checked_add(after, blocks.back().size(1));
  }
  int64_t before = 0;
  for (Tensor& block : blocks) {
    const int64_t width = block.size(1);
    after -= width;
    block = pad(block, {before, after});
    before += width;
  }
  return cat(blocks);
}

Tensor tril(const Tensor& x, const DiagonalOptions& options) {
  const Op op("tril");
  return masked_fill(x, outside_triangle(x, options.diagonal, true), 0);
}

Tensor tril_(const Tensor& x, const DiagonalOptions& options) {
  const Op op("tril_");
  return masked_fill_(x, outside_triangle(x, options.diagonal, true), 0);
}

Tensor tril_indices(int64_t row, int64_t col, const TriangleIndicesOptions& options) {
  const Creation op("tril_indices");
  return triangle_indices(row, col, options, true);
}

Tensor triu(const Tensor& x, const DiagonalOptions& options) {
  const Op op("triu");
  return masked_fill(x, outside_triangle(x, options.diagonal, false), 0);
}

Tensor triu_(const Tensor& x, const DiagonalOptions& options) {
  const Op op("triu_");
  return masked_fill_(x, outside_triangle(x, options.diagonal, false), 0);
}

Tensor triu_indices(int64_t row, int64_t col, const TriangleIndicesOptions& options) {
  const Creation op("triu_indices");
  return triangle_indices(row, col, options, false);
}

}  // namespace wick
