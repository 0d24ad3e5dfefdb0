#include "ops/positions.hpp"

#include "ops/elementwise.hpp"

namespace wick {

Tensor as_index(const Tensor& index) {
  if (index.dtype() != DType::Int64 && index.dtype() != DType::Int32 && index.numel() > 0) {
    fail(ErrorKind::DType, "the index must be int64 or int32, not {}", index.dtype());
  }
  return to(index, DType::Int64);
}

Tensor wrap_negative(const Tensor& index, int64_t size) {
  return map(kNoTensor, Formula::WrapIndex, {as_index(index), scalar_tensor(size, DType::Int64)});
}

Tensor broadcast_index(const Tensor& index, int64_t dim, Shape shape) {
  if (index.dim() > 1) fail(ErrorKind::Shape, "the index must be 1-d, not {}", index.shape());
  if (shape.empty()) {
    if (index.numel() != 1)
      fail(ErrorKind::Index, "a 0-d tensor takes one index, not {}", index.shape());
    return reshape(index, {});
  }
  shape[dim] = index.numel();
  return expand(lying_along(as_index(index), dim, std::ssize(shape)), shape);
}

void check_index_fits(const Tensor& index, const Tensor& x, int64_t skipped) {
  bool fits = index.dim() == x.dim();
  for (int64_t dim = 0; fits && dim < x.dim(); ++dim)
    fits = dim == skipped || index.shape()[dim] <= x.shape()[dim];
  if (!fits)
    fail(ErrorKind::Shape, "an index of {} does not fit in a tensor of {}", index.shape(),
         x.shape());
}

ValuesIndices picked(const Tensor& x, int64_t dim, const Tensor& indices, bool keepdim) {
  const Tensor values = gather(x, dim, indices);
  if (keepdim) return {values, indices};
  return {squeeze(values, dim), squeeze(indices, dim)};
}

Tensor true_coordinates(const Tensor& mask, std::optional<int64_t> known_count) {
  const int64_t count = known_count ? *known_count : sum(mask).item<int64_t>();
  Tensor coordinates = allocate({count, mask.dim()}, DType::Int64, mask.device());
  if (device_runs(kernel::NonZero{}, mask)) {
    launch(kernel::NonZero{}, {coordinates}, {contiguous(mask)});
    return coordinates;
  }
  const Tensor rest =
      searchsorted(cumsum(flatten(mask), 0), positions_below(count, mask), {.right = true});
  for (int64_t dim = mask.dim() - 1; dim >= 0 && count > 0; --dim) {
    copy_(select(coordinates, 1, dim), dim > 0 ? remainder(rest, mask.size(dim)) : rest);
    if (dim > 0) floor_divide_(rest, mask.size(dim));
  }
  return coordinates;
}

Tensor true_positions(const Tensor& mask) { return flatten(true_coordinates(flatten(mask))); }

}  // namespace wick
