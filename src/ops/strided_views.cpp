// The views that pick elements by their strides, and so may overlap themselves.
#include <algorithm>

#include "autograd/history.hpp"
#include "autograd/primitives.hpp"
#include "ops/op.hpp"

namespace wick {
namespace {

using autograd::Region;

Tensor recorded_view(const Tensor& x, Layout layout, const Region& whole, const Region& part) {
  Tensor y = autograd::make_view(x, std::move(layout));
  record(y, {x}, [whole, part](const Tensor& grad) {
    return autograd::gradient_of_base(grad, whole, part);
  });
  return y;
}

/// Makes the view that `change` derives from a layout. Its gradient is laid out as if `x` were
/// dense, so that the gaps in `x` take no memory.
template <class Change>
Tensor view_by(const Tensor& x, const Change& change) {
  const Layout dense{x.shape(), result_strides(x.shape(), {x})};
  return recorded_view(x, change(impl(x).layout), {dense, x.dtype()}, {change(dense), x.dtype()});
}

void check_within_storage(const Tensor& x, const Layout& layout) {
  const auto& [shape, strides, offset] = layout;
  const int64_t room = impl(x).storage->bytes / element_size(x.dtype());
  if (offset < 0 ||
      offset > room - checked_bytes(shape, strides, x.dtype()) / element_size(x.dtype())) {
    fail(ErrorKind::Index,
         "{} with strides {} at offset {} does not fit in a storage of {} elements", shape, strides,
         offset, room);
  }
}

}  // namespace

Tensor diagonal(const Tensor& x, int64_t offset, int64_t dim1, int64_t dim2) {
  const Op op("diagonal");
  if (x.dim() < 2) fail(ErrorKind::Shape, "{} has fewer than 2 dimensions", x.shape());
  const Shape dims = distinct_dims({dim1, dim2}, x.dim());
  const int64_t rows = x.size(dim1);
  const int64_t columns = x.size(dim2);
  const int64_t above = std::clamp(offset, -rows, columns);
  const int64_t length =
      above < 0 ? std::min(rows + above, columns) : std::min(rows, columns - above);
  return view_by(x, [&](Layout layout) {
    const int64_t down = layout.strides[dims[0]];
    const int64_t across = layout.strides[dims[1]];
    if (length > 0) layout.offset += above < 0 ? -above * down : above * across;
    for (const int64_t dim : {std::ranges::max(dims), std::ranges::min(dims)}) {
      layout.shape.erase(layout.shape.begin() + dim);
      layout.strides.erase(layout.strides.begin() + dim);
    }
    layout.shape.push_back(length);
    layout.strides.push_back(length > 1 ? down + across : 1);
    return layout;
  });
}

Tensor unfold(const Tensor& x, int64_t dimension, int64_t size, int64_t step) {
  const Op op("unfold");
  const int64_t dim = wrap_dim(dimension, x.dim());
  if (x.dim() == 0) return select(unfold(unsqueeze(x, 0), 0, size, step), 0, 0);
  if (step < 1) fail(ErrorKind::Value, "the step must be positive, not {}", step);
  if (size < 0 || size > x.size(dim)) {
    fail(ErrorKind::Shape, "a window of {} does not fit in dimension {} of {}", size, dim,
         x.shape());
  }
  const int64_t windows = (x.size(dim) - size) / step + 1;
  return view_by(x, [&](Layout layout) {
    layout.shape.push_back(size);
    layout.strides.push_back(layout.strides[dim]);
    layout.shape[dim] = windows;
    if (windows > 1) layout.strides[dim] *= step;
    return layout;
  });
}

Tensor as_strided(const Tensor& x, const Shape& shape, const Shape& strides,
                  const AsStridedOptions& options) {
  const Op op("as_strided");
  const Layout layout{shape, strides, options.storage_offset.value_or(x.storage_offset())};
  check_within_storage(x, layout);
  return recorded_view(x, layout, Region(impl(x)), {layout, x.dtype()});
}

}  // namespace wick
