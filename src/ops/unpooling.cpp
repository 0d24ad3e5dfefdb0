// Max unpooling, which is a scatter into each flattened channel.
#include "ops/dimensions.hpp"
#include "ops/window.hpp"

namespace wick {
namespace {

/// The spatial sizes of the result.
Shape unpooled_sizes(const Tensor& x, int64_t axes, const Ints& kernel_size,
                     const MaxUnpoolOptions& options) {
  const Shape kernel = per_axis(kernel_size, axes, "the kernel size", 1);
  const Shape stride =
      options.stride.empty() ? kernel : per_axis(options.stride, axes, "the stride", 1);
  const Shape padding = per_axis(options.padding, axes, "the padding", 0);
  const Shape& wanted = options.output_size;
  // The whole shape of the pooling's input will do, too.
  if (!wanted.empty() && std::ssize(wanted) != axes && std::ssize(wanted) != axes + 2 &&
      std::ssize(wanted) != x.dim())
    fail(ErrorKind::Value, "output_size must have {} or {} sizes, not {}", axes, axes + 2, wanted);
  Shape sizes;
  for (int64_t i = 0; i < axes; ++i) {
    const int64_t covered = checked_add(checked_mul(x.size(i - axes) - 1, stride[i]), kernel[i]);
    const int64_t natural = covered - checked_mul(2, padding[i]);
    sizes.push_back(wanted.empty() ? natural : wanted[wanted.size() - axes + i]);
    if (sizes[i] < 1 || std::abs(checked_add(natural, -sizes[i])) >= stride[i]) {
      fail(ErrorKind::Shape, "these windows do not pool a size of {} to dimension {} of {}",
           sizes[i], i - axes, x.shape());
    }
  }
  return sizes;
}

Tensor max_unpool(const Tensor& x, const Tensor& indices, int64_t axes, const Ints& kernel_size,
                  const MaxUnpoolOptions& options) {
  const Tensor batch = as_batch(x, axes);
  check_shape(indices, x.shape(), "the indices, like the input,");
  check_dtype(indices, DType::Int64, "the indices");
  const Shape sizes = unpooled_sizes(x, axes, kernel_size, options);
  const Tensor y = zeros_for(with_sizes(leading(batch, axes), {sizes.numel()}), x);
  scatter_(y, 2, flatten(as_batch(indices, axes), 2), flatten(batch, 2));
  return view(y, with_sizes(leading(x, axes), sizes));
}

}  // namespace

Tensor max_unpool1d(const Tensor& x, const Tensor& indices, const Ints& kernel_size,
                    const MaxUnpoolOptions& options) {
  const Op op("max_unpool1d");
  return max_unpool(x, indices, 1, kernel_size, options);
}

Tensor max_unpool2d(const Tensor& x, const Tensor& indices, const Ints& kernel_size,
                    const MaxUnpoolOptions& options) {
  const Op op("max_unpool2d");
  return max_unpool(x, indices, 2, kernel_size, options);
}

Tensor max_unpool3d(const Tensor& x, const Tensor& indices, const Ints& kernel_size,
                    const MaxUnpoolOptions& options) {
  const Op op("max_unpool3d");
  return max_unpool(x, indices, 3, kernel_size, options);
}

}  // namespace wick
