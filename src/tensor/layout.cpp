#include "tensor/layout.hpp"

#include <algorithm>

namespace wick {
namespace {

// Compares two dimensions by the inputs' strides. The result is negative if `a` is the inner one,
// positive if it is the outer one, and 0 if no input decides.
int64_t compare_dims(int64_t a, int64_t b, int64_t rank, Tensors inputs) {
  for (const Tensor& input : inputs) {
    const Layout& layout = impl(input).layout;
    const auto stride = [&](int64_t dim) {
      dim -= rank - std::ssize(layout.shape);
      return dim < 0 || layout.shape[dim] == 1 ? 0 : layout.strides[dim];
    };
    if (stride(a) != 0 && stride(b) != 0 && stride(a) != stride(b)) return stride(a) - stride(b);
  }
  return 0;
}

std::pair<std::intptr_t, std::intptr_t> address_range(const TensorImpl& x) {
  const int64_t size = element_size(x.dtype);
  const auto first = reinterpret_cast<std::intptr_t>(x.storage->data) + x.layout.offset * size;
  return {first, first + extent(x.layout.shape, x.layout.strides) * size};
}

}  // namespace

Shape result_strides(const Shape& shape, Tensors inputs) {
  const Tensor& first = *inputs.begin();
  if (first.shape() == shape && is_dense(first)) return first.strides();

  const int64_t rank = std::ssize(shape);
  Shape inner_first;
  for (int64_t dim = rank; dim-- > 0;) {
    int64_t* position = inner_first.end();
    for (int64_t* other = position; other-- != inner_first.begin();) {
      const int64_t order = compare_dims(dim, *other, rank, inputs);
      if (order > 0) break;
      if (order < 0) position = other;
    }
    inner_first.insert(position, dim);
  }
  Shape ranks = shape;
  for (int64_t i = 0; i < rank; ++i) ranks[inner_first[i]] = i;
  return dense_strides_like(shape, ranks);
}

Shape channels_last_strides(const Shape& shape) {
  Shape ranks;
  for (int64_t dim = std::ssize(shape); dim > 0; --dim) ranks.push_back(dim);
  ranks[1] = 0;
  return dense_strides_like(shape, ranks);
}

bool has_strides(const Tensor& x, const Shape& strides) {
  const Layout& layout = impl(x).layout;
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    if (layout.shape[dim] != 1 && layout.strides[dim] != strides[dim]) return x.numel() == 0;
  }
  return true;
}

bool is_dense(const Tensor& x) {
  return x.is_contiguous() || has_strides(x, dense_strides_like(x.shape(), x.strides()));
}

bool is_same_view(const Tensor& a, const Tensor& b) {
  return a.is_alias_of(b) && a.dtype() == b.dtype() && a.storage_offset() == b.storage_offset() &&
         a.shape() == b.shape() && has_strides(a, b.strides());
}

std::optional<Overlap> first_overlap(const Layout& layout) {
  if (layout.shape.numel() == 0) return std::nullopt;
  int64_t reach = 1;
  for (const int64_t dim : dims_by_stride(layout.strides)) {
    if (layout.shape[dim] == 1) continue;
    if (layout.strides[dim] < reach) return Overlap{dim, reach};
    reach += (layout.shape[dim] - 1) * layout.strides[dim];
  }
  return std::nullopt;
}

bool lies_within(const TensorImpl& part, const TensorImpl& whole) {
  if (part.numel == 0 || whole.numel == 0) return part.numel == 0;
  const auto inner = address_range(part);
  const auto outer = address_range(whole);
  return outer.first <= inner.first && inner.second <= outer.second;
}

bool may_interfere(const Tensor& output, const Tensor& input) {
  const TensorImpl& out = impl(output);
  const TensorImpl& in = impl(input);
  // Two storages can cover the same memory only if one of them came from outside.
  if (!output.is_alias_of(input) && !out.storage->external && !in.storage->external) return false;
  const auto written = address_range(out);
  const auto read = address_range(in);
  if (written.second <= read.first || read.second <= written.first) return false;
  return written != read || out.layout.shape != in.layout.shape ||
         !has_strides(input, out.layout.strides);
}

std::optional<Shape> view_strides(const Tensor& x, const Shape& shape) {
  if (x.is_contiguous()) return contiguous_strides(shape);
  // From the innermost dimension outward, each new one takes its size out of a run of evenly spaced
  // elements.
  const Layout& old = impl(x).layout;
  Shape strides = shape;
  int64_t next = x.dim() - 1;
  int64_t run = 1;
  int64_t step = 1;
  for (auto dim = shape.size(); dim-- > 0;) {
    for (; run % shape[dim] != 0; --next) {
      if (old.shape[next] == 1) continue;
      if (run == 1) step = old.strides[next];
      if (old.strides[next] != step * run) return std::nullopt;
      run *= old.shape[next];
    }
    strides[dim] = step;
    step *= shape[dim];
    run /= shape[dim];
  }
  return strides;
}

}  // namespace wick
