// The arithmetic that autograd/primitives.hpp declares for the backward engine.
#include <algorithm>

#include "autograd/history.hpp"
#include "autograd/primitives.hpp"
#include "ops/op.hpp"

namespace wick::autograd {
namespace {

/// A new buffer in which two regions overlap exactly as they do in their own storage.
class Scratch {
 public:
  Scratch(const Region& a, const Region& b, Device device) {
    // Rounding down keeps a complex region's pairs aligned.
    const int64_t alignment = std::max(element_size(a.dtype), element_size(b.dtype));
    start_ = std::min(first_byte(a), first_byte(b)) / alignment * alignment;
    const int64_t bytes = std::max(end_byte(a), end_byte(b)) - start_;
    memory_ = allocate({bytes / element_size(real_dtype(a.dtype))}, real_dtype(a.dtype), device);
  }

  void clear() const { zero_(memory_); }

  [[nodiscard]] Layout layout_of(const Region& region) const {
    return {region.layout.shape, region.layout.strides,
            region.layout.offset - start_ / element_size(region.dtype)};
  }

  [[nodiscard]] Tensor at(const Region& region) const {
    return alias(memory_, layout_of(region), region.dtype);
  }

 private:
  static int64_t first_byte(const Region& region) {
    return region.layout.offset * element_size(region.dtype);
  }

  static int64_t end_byte(const Region& region) {
    const auto& [shape, strides, offset] = region.layout;
    return (offset + (shape.numel() == 0 ? 0 : extent(shape, strides))) *
           element_size(region.dtype);
  }

  int64_t start_;
  Tensor memory_;
};

/// A view of the positions `first`, `first + step` and so on, along `dim`.
Tensor every_nth(const Tensor& x, int64_t dim, int64_t first, int64_t step) {
  Layout layout = impl(x).layout;
  layout.offset += first * layout.strides[dim];
  layout.shape[dim] = ceil_div(layout.shape[dim] - first, step);
  layout.strides[dim] *= step;
  return alias(x, std::move(layout));
}

/// Adds `terms` to a tensor that may overlap itself, by splitting it into parts that do not.
void add_in_parts(const Tensor& total, const Tensor& terms) {
  const std::optional<Overlap> overlap = first_overlap(impl(total).layout);
  if (!overlap) {
    add_(total, terms);
    return;
  }
  const auto [dim, inner_extent] = *overlap;
  if (total.stride(dim) == 0) {
    add_in_parts(narrow(total, dim, 0, 1), sum(terms, dim, true));
    return;
  }
  const int64_t parts = std::min(ceil_div(inner_extent, total.stride(dim)), total.size(dim));
  for (int64_t part = 0; part < parts; ++part)
    add_in_parts(every_nth(total, dim, part, parts), every_nth(terms, dim, part, parts));
}

/// Adds `x` into a storage of zeros at the region `from`, and reads the region `to` back.
Tensor read_through_storage(const Tensor& x, const Region& from, const Region& to) {
  const Scratch scratch(from, to, x.device());
  scratch.clear();
  if (const NoGrad no_grad; may_overlap_itself(from.layout)) {
    add_in_parts(scratch.at(from), x);
  } else {
    copy_(scratch.at(from), x);
  }
  Tensor y = scratch.at(to);
  record(y, {x}, [from, to](const Tensor& grad) { return read_through_storage(grad, to, from); });
  return y;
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

Tensor writable(Tensor&& x) { return is_private(x) ? std::move(x) : clone(x); }

Tensor take_or_copy(Tensor&& x, const Shape& strides) {
  if (is_private(x) && has_strides(x, strides))
    return alias(x, {x.shape(), strides, x.storage_offset()});
  return copy_(allocate(x.shape(), strides, x.dtype(), x.device()), x);
}

Tensor gradient_of_base(const Tensor& grad, const Region& base, const Region& view) {
  Tensor gradient = read_through_storage(grad, view, base);
  if (!may_overlap_itself(base.layout)) return gradient;
  // Elements that share an address share its gradient equally.
  const Region counts{base.layout, DType::Int64};
  const Tensor one = ones({}, {DType::Int64, grad.device()});
  return gradient / read_through_storage(expand(one, base.layout.shape), counts, counts);
}

Gradients gradients_of_write(const Tensor& grad, const Region& base, const Region& view) {
  // Reusing the gradient's memory keeps a loop that writes each row of a tensor linear in time.
  if (!is_grad_enabled() && view.dtype == base.dtype && is_private(grad) &&
      has_strides(grad, base.layout.strides)) {
    const Tensor region = alias(
        grad, {view.layout.shape, view.layout.strides, view.layout.offset - base.layout.offset});
    const Tensor written = clone(region);
    zero_(region);
    return {grad, written};
  }
  const Scratch scratch(base, view, grad.device());
  const Tensor buffer = scratch.at(base);
  // A view from `as_strided` may cover the gaps between the elements of its base.
  if (!is_dense(buffer)) scratch.clear();
  copy_(buffer, grad);
  const Tensor region = make_view(buffer, scratch.layout_of(view), view.dtype);
  record(region, {buffer},
         [base, view](const Tensor& part) { return read_through_storage(part, view, base); });
  const Tensor written = clone(region);
  zero_(region);
  return {buffer, written};
}

}  // namespace wick::autograd
