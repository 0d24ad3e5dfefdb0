// The ops that change a tensor's layout, and none of its elements.
#include "autograd/history.hpp"
#include "ops/op.hpp"

namespace wick {
namespace {

template <class View>
Tensor adopt_layout(const Tensor& x, const View& view) {
  // Even under NoGrad, the autograd history of `x` must follow it to its new shape.
  const GradMode recording(true);
  autograd::replace_layout(x, view());
  return x;
}

}  // namespace

Tensor squeeze_(const Tensor& x) {
  const Op op("squeeze_");
  return adopt_layout(x, [&] { return squeeze(x); });
}

Tensor squeeze_(const Tensor& x, const Ints& dim) {
  const Op op("squeeze_");
  return adopt_layout(x, [&] { return squeeze(x, dim); });
}

Tensor unsqueeze_(const Tensor& x, int64_t dim) {
  const Op op("unsqueeze_");
  return adopt_layout(x, [&] { return unsqueeze(x, dim); });
}

Tensor transpose_(const Tensor& x, int64_t dim0, int64_t dim1) {
  const Op op("transpose_");
  return adopt_layout(x, [&] { return transpose(x, dim0, dim1); });
}

Tensor t_(const Tensor& x) {
  const Op op("t_");
  return adopt_layout(x, [&] { return t(x); });
}

Tensor as_strided_(const Tensor& x, const Shape& shape, const Shape& strides,
                   const AsStridedOptions& options) {
  const Op op("as_strided_");
  return adopt_layout(x, [&] { return as_strided(x, shape, strides, options); });
}

}  // namespace wick
