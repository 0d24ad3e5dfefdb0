// The ops that copy out the elements that an index or a mask selects.
#include "ops/positions.hpp"
#include "ops/require.hpp"

namespace wick {

Tensor gather(const Tensor& x, int64_t dim, const Tensor& index) {
  const Op op("gather");
  dim = wrap_dim(dim, x.dim());
  if (index.dim() == 0) return squeeze(gather(x, dim, unsqueeze(index, 0)));
  const Tensor source = at_least_1d(x);
  const Tensor positions = as_index(index);
  if (index.numel() == 0) {
    // An empty index may have any shape. The result must still depend on `x` for autograd.
    return reshape(clone(narrow(flatten(source), 0, 0, 0)), index.shape());
  }
  check_index_fits(positions, source, dim);
  Tensor y = allocate(index.shape(), x.dtype(), x.device());
  launch(kernel::Gather{dim}, {y}, {source, positions});
  record(y, {source}, save(positions),
         [dim, shape = source.shape()](const Tensor& grad, const Tensor& at) {
           return scatter_add_(zeros_for(shape, grad), dim, at, grad);
         });
  record_partial_read(y, [dim](const Tensor& total, const Tensor& grad, const Gradients& saved) {
    scatter_add_(total, dim, saved[0], grad);
  });
  return y;
}

Tensor index_select(const Tensor& x, int64_t dim, const Tensor& index) {
  const Op op("index_select");
  dim = wrap_dim(dim, x.dim());
  return gather(x, dim, broadcast_index(index, dim, x.shape()));
}

Tensor take(const Tensor& x, const Tensor& index) {
  const Op op("take");
  return reshape(gather(flatten(x), 0, flatten(wrap_negative(index, x.numel()))), index.shape());
}

Tensor take_along_dim(const Tensor& x, const Tensor& indices, std::optional<int64_t> dim) {
  const Op op("take_along_dim");
  if (!dim) return take(x, flatten(indices));
  if (indices.dim() != x.dim()) {
    fail(ErrorKind::Shape, "the indices {} must have as many dimensions as the input {}",
         indices.shape(), x.shape());
  }
  const int64_t axis = wrap_dim(*dim, x.dim());
  if (x.dim() == 0) return take(x, indices);
  const auto with_size = [axis](Shape shape, int64_t size) {
    shape[axis] = size;
    return shape;
  };
  const Shape lines = broadcast_shapes(with_size(x.shape(), 1), with_size(indices.shape(), 1));
  return gather(expand(x, with_size(lines, x.size(axis))), axis,
                expand(wrap_negative(indices, x.size(axis)), with_size(lines, indices.size(axis))));
}

Tensor masked_select(const Tensor& x, const Tensor& mask) {
  const Op op("masked_select");
  check_dtype(mask, DType::Bool, "the mask");
  const Shape shape = broadcast_shapes(x.shape(), mask.shape());
  return gather(flatten(expand(x, shape)), 0, true_positions(expand(mask, shape)));
}

Tensor repeat_interleave(const Tensor& x, const Operand& repeats, std::optional<int64_t> dim,
                         const RepeatInterleaveOptions& options) {
  const Op op("repeat_interleave");
  const Tensor input = dim ? at_least_1d(x) : flatten(x);
  const int64_t axis = wrap_dim(dim.value_or(0), input.dim());
  const int64_t size = input.size(axis);
  if (repeats.tensor() == nullptr) {
    const Scalar& count = repeats.scalar();
    if (count.dtype() != DType::Int64 || count.integer() < 0) {
      fail(ErrorKind::Value, "repeats must be an integer of at least 0, not {}", count);
    }
    const int64_t total = checked_mul(size, count.integer());
    if (options.output_size.value_or(total) != total) {
      fail(ErrorKind::Value, "output_size must be {}, the sum of the repeats", total);
    }
    Shape shape = input.shape();
    shape.insert(shape.begin() + axis + 1, count.integer());
    const Tensor repeated = expand(unsqueeze(input, axis + 1), shape);
    return flatten(copy_(empty(shape, {x.dtype(), x.device()}), repeated), axis, axis + 1);
  }
  const Tensor given = as_index(*repeats.tensor());
  if (given.dim() > 1 || (given.numel() != 1 && given.numel() != size)) {
    fail(ErrorKind::Shape, "repeats must hold 1 count or {}, but it is {}", size, given.shape());
  }
  const Tensor counts = expand(to(at_least_1d(given), x.device()), {size});
  require_all(counts >= 0, "repeats cannot be negative");
  const int64_t total = options.output_size ? *options.output_size : sum(counts).item<int64_t>();
  require_all(sum(counts) == total, "output_size must be the sum of the repeats");
  return index_select(input, axis,
                      searchsorted(cumsum(counts, 0), positions_below(total, x), {.right = true}));
}

std::vector<Tensor> unravel_index(const Tensor& indices, const Shape& shape) {
  const Op op("unravel_index");
  if (category(indices.dtype()) != Category::Integer)
    fail(ErrorKind::DType, "the indices must be integers, not {}", indices.dtype());
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; }))
    fail(ErrorKind::Value, "the shape {} has a negative size", shape);
  Tensor rest = to(indices, DType::Int64, {.copy = true});
  require_all(logical_and(rest >= 0, rest < shape.numel()), "an index is outside the shape");
  std::vector<Tensor> coordinates(shape.size());
  for (int64_t dim = std::ssize(shape) - 1; dim > 0; --dim) {
    const Tensor quotients = floor_divide(rest, shape[dim]);
    coordinates[dim] = sub_(rest, quotients, {.alpha = shape[dim]});
    rest = quotients;
  }
  if (!shape.empty()) coordinates[0] = rest;
  return coordinates;
}

}  // namespace wick
