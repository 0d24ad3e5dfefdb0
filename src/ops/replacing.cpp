// The ops that replace a part of a tensor: a view of it, or the elements at flat positions.
#include "ops/elementwise.hpp"
#include "ops/positions.hpp"

namespace wick {
namespace {

/// A copy of `x` in which the view that `part_of` makes holds `src`.
Tensor with_part_replaced(const Tensor& x, const Tensor& src, const auto& part_of) {
  if (src.device() != x.device()) {
    fail(ErrorKind::Device, "the tensors are on different devices: {} and {}", x.device(),
         src.device());
  }
  Tensor y = clone(x);
  const Tensor part = part_of(y);
  check_shape(src, part.shape(), "src, like the part that it replaces,");
  copy_(part, src);
  return y;
}

}  // namespace

Tensor select_scatter(const Tensor& x, const Tensor& src, int64_t dim, int64_t index) {
  const Op op("select_scatter");
  return with_part_replaced(x, src, [&](const Tensor& y) { return select(y, dim, index); });
}

Tensor slice_scatter(const Tensor& x, const Tensor& src, int64_t dim, std::optional<int64_t> start,
                     std::optional<int64_t> end, int64_t step) {
  const Op op("slice_scatter");
  return with_part_replaced(x, src,
                            [&](const Tensor& y) { return slice(y, dim, start, end, step); });
}

Tensor diagonal_scatter(const Tensor& x, const Tensor& src, int64_t offset, int64_t dim1,
                        int64_t dim2) {
  const Op op("diagonal_scatter");
  return with_part_replaced(x, src,
                            [&](const Tensor& y) { return diagonal(y, offset, dim1, dim2); });
}

Tensor put(const Tensor& x, const Tensor& index, const Tensor& source,
           const IndexPutOptions& options) {
  const Op op("put");
  return put_(clone(x, {MemoryFormat::Contiguous}), index, source, options);
}

Tensor put_(const Tensor& x, const Tensor& index, const Tensor& source,
            const IndexPutOptions& options) {
  const Op op("put_");
  if (!x.is_contiguous()) return overwrite(x, put(x, index, source, options));
  if (index.numel() != source.numel()) {
    fail(ErrorKind::Shape, "the index {} and the source {} must have as many elements",
         index.shape(), source.shape());
  }
  const Tensor elements = view(x, {x.numel()});
  const Tensor positions = flatten(wrap_negative(index, x.numel()));
  if (options.accumulate) {
    scatter_add_(elements, 0, positions, flatten(source));
  } else {
    scatter_(elements, 0, positions, flatten(source));
  }
  return x;
}

}  // namespace wick
