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
/// diagonal, or in an upper triangle, at least that far.
Tensor triangle_positions(int64_t rows, int64_t columns, int64_t offset, bool lower,
                          Device device) {
  // The matrix is cut down to the triangle's bounding box, of which the triangle fills half or
  // more. An upper triangle has the sizes of a transposed lower one.
  const int64_t above = lower ? offset : -offset;
  const int64_t skipped = std::max<int64_t>(-above, 0);
  const int64_t lines = (lower ? rows : columns) - skipped;
  const int64_t width = std::clamp<int64_t>(checked_add(lines, std::max<int64_t>(above, 0)), 0,
                                            lower ? columns : rows);
  if (lines <= 0 || width == 0) return empty({2, 0}, {DType::Int64, device});
  const int64_t corner = std::max<int64_t>(width - 1 - std::max<int64_t>(above, 0), 0);
  const int64_t count = checked_mul(lines, width) - corner * (corner + 1) / 2;
  const TensorOptions there{.device = device};
  const int64_t top = lower ? skipped : 0;
  const Tensor edges = arange(top + offset, top + offset + (lower ? lines : width), there);
  const Tensor firsts = lower ? zeros_like(edges) : clamp_min(edges, 0);
  const Tensor lasts = lower ? clamp_max(edges, columns - 1) : full_like(edges, columns - 1);
  // The positions are running sums of steps, which are to the right except where a row starts.
  const Tensor lengths = lasts - firsts + 1;
  const Tensor starts = cumsum(lengths, 0) - lengths;
  const Tensor steps = contiguous(expand(unsqueeze(arange(2, there), 1), {2, count}));
  scatter_(steps[0], 0, starts, ones_like(starts));
  fill_(steps[0][0], top);
  scatter_(steps[1], 0, starts, firsts - pad(lasts, {1, -1}));
  return cumsum(steps, 1);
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
  return to(triangle_positions(rows, columns, offset, lower, device), dtype);
}

}  // namespace

Tensor diag(const Tensor& x, const DiagonalOptions& options) {
  const Op op("diag");
  if (x.dim() != 1 && x.dim() != 2)
    fail(ErrorKind::Shape, "the tensor must be 1-d or 2-d, not {}", x.shape());
  return x.dim() == 1 ? diag_embed(x, options.diagonal) : clone(diagonal(x, options.diagonal));
}

Tensor linalg_diagonal(const Tensor& x, int64_t offset, int64_t dim1, int64_t dim2) {
  const Op op("linalg_diagonal");
  return diagonal(x, offset, dim1, dim2);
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
  Shape shape{0, 0};
  DType dtype = tensors[0].dtype();
  for (const Tensor& x : tensors) {
    if (x.dim() > 2)
      fail(ErrorKind::Shape, "tensor {} is {}, which has more than 2 dimensions", blocks.size(),
           x.shape());
    blocks.push_back(raised_to_rank(x, 2));
    for (const int64_t dim : {0, 1}) shape[dim] = checked_add(shape[dim], blocks.back().size(dim));
    dtype = promote_types(dtype, x.dtype());
  }
  Tensor y = zeros(shape, {dtype, tensors[0].device()});
  const auto part = [](const Tensor& matrix, const Shape& box) {
    return narrow(narrow(matrix, 0, box[0], box[2]), 1, box[1], box[3]);
  };
  // Each box has its block's first row and column, and then its sizes.
  std::vector<Shape> boxes;
  Shape corner{0, 0};
  for (const Tensor& block : blocks) {
    if (block.device() != y.device())
      fail(ErrorKind::Device, "the tensors are on different devices: {} and {}", y.device(),
           block.device());
    boxes.push_back({corner[0], corner[1], block.size(0), block.size(1)});
    copy_(part(y, boxes.back()), detach(block));
    corner = {corner[0] + block.size(0), corner[1] + block.size(1)};
  }
  const std::vector<TensorRef> inputs(blocks.begin(), blocks.end());
  if (!is_recorded(inputs)) return y;
  const TensorRef output = y;
  record_node(
      running_op(), {&output, 1}, inputs, {},
      [part, boxes](const Gradients& grads, const Needs& needs, const Gradients& /*saved*/) {
        Gradients pieces(needs.size());
        for (std::size_t i = 0; i < boxes.size(); ++i) {
          if (needs[i]) pieces[i] = part(grads[0], boxes[i]);
        }
        return pieces;
      });
  return y;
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

Tensor diagflat(const Tensor& x, int64_t offset) {
  const Op op("diagflat");
  return diag_embed(flatten(x), offset);
}

}  // namespace wick
