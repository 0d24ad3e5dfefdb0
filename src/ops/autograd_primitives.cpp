#include <algorithm>

#include "autograd/history.hpp"
#include "autograd/primitives.hpp"
#include "ops/op.hpp"

namespace wick::autograd {
namespace {

/// Whether this handle is the only way to reach a whole storage, so that it can be reused.
bool is_private(const Tensor& x) {
  const TensorImpl& tensor = impl(x);
  const Storage& storage = *tensor.storage;
  if (tensor.use_count() > 1 || x.requires_grad() || storage.external || storage.shared)
    return false;
  const bool alone = tensor.base ? tensor.base->use_count() == 1 && storage.use_count() == 2
                                 : storage.use_count() == 1;
  return alone && x.nbytes() == storage.bytes && is_dense(x);
}

/// The view's elements in a buffer from `allocate_base`.
Tensor region_of(const Tensor& buffer, const Region& base, const Region& view) {
  const int64_t moved = (base.layout.offset - buffer.storage_offset()) * element_size(base.dtype);
  Layout layout = view.layout;
  layout.offset -= moved / element_size(view.dtype);
  Tensor region = make_view(buffer, std::move(layout), view.dtype);
  record(region, {buffer},
         [base, view](const Tensor& grad) { return gradient_of_base(grad, base, view); });
  return region;
}

/// It has the base's strides. It also starts at an odd offset if the base does, so that a complex
/// view's pairs stay aligned.
Tensor allocate_base(const Region& base, const Region& view, Device device) {
  const auto& [shape, strides, offset] = base.layout;
  const int64_t lead = is_complex(view.dtype) && !is_complex(base.dtype) ? offset % 2 : 0;
  const int64_t span = shape.numel() == 0 ? 0 : extent(shape, strides);
  return alias(allocate({lead + span}, base.dtype, device), {shape, strides, lead});
}

}  // namespace

Tensor filled_like(const Output& output, double value) {
  return full(output.shape, value, {output.dtype, output.device});
}

Tensor conform(Tensor gradient, const Output& output) {
  if (gradient.shape() != output.shape) {
    const int64_t added = gradient.dim() - std::ssize(output.shape);
    Shape dims;
    for (int64_t dim = 0; dim < gradient.dim(); ++dim) {
      if (dim < added || output.shape[dim - added] != gradient.shape()[dim]) dims.push_back(dim);
    }
    gradient = reshape(sum(gradient, dims), output.shape);
  }
  if (gradient.dtype() == output.dtype && gradient.device() == output.device) return gradient;
  return to(gradient, output.device, output.dtype);
}

Tensor sum_of(Tensor a, Tensor b) {
  if (!is_private(a)) std::swap(a, b);
  return !is_recorded({a, b}) && is_private(a) ? add_(a, b) : a + b;
}

void add_to(const Tensor& total, const Tensor& term) { add_(total, term); }

Tensor take_or_copy(Tensor&& x, const Shape& strides) {
  if (is_private(x) && has_strides(x, strides))
    return alias(x, {x.shape(), strides, x.storage_offset()});
  return copy_(allocate(x.shape(), strides, x.dtype(), x.device()), x);
}

Tensor gradient_of_base(const Tensor& grad, const Region& base, const Region& view) {
  // Views overlap themselves only by expansion, which is undone here.
  Region distinct = view;
  Shape expanded;
  for (int64_t dim = 0; dim < grad.dim(); ++dim) {
    if (view.layout.strides[dim] != 0 || view.layout.shape[dim] <= 1) continue;
    expanded.push_back(dim);
    distinct.layout.shape[dim] = 1;
  }
  Tensor buffer = zero_(allocate_base(base, view, grad.device()));
  copy_(region_of(buffer, base, distinct), expanded.empty() ? grad : sum(grad, expanded, true));
  return buffer;
}

Gradients gradients_of_write(const Tensor& grad, const Region& base, const Region& view) {
  const Tensor buffer = copy_(allocate_base(base, view, grad.device()), grad);
  const Tensor region = region_of(buffer, base, view);
  const Tensor written = clone(region);
  zero_(region);
  return {buffer, written};
}

}  // namespace wick::autograd
