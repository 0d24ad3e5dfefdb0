// Local response normalization, as in AlexNet.
#include "ops/op.hpp"

namespace wick {

Tensor local_response_norm(const Tensor& x, int64_t size, const LocalResponseOptions& options) {
  const Op op("local_response_norm");
  if (x.dim() < 3) fail(ErrorKind::Shape, "the input must be [N, C, ...], not {}", x.shape());
  if (size < 1) fail(ErrorKind::Value, "the size must be positive, not {}", size);
  if (x.dtype() != DType::Int64) check_floating(x, "the input");
  if (x.numel() == 0) return clone(x);
  // The square of a float16 overflows from 256 on.
  const Tensor wide = widened(x);
  Shape margins = Shape::filled(2 * (x.dim() - 2), 0);
  margins.push_back(size / 2);
  margins.push_back((size - 1) / 2);
  const Tensor sums = sum(unfold(pad(square(wide), margins), 1, size, 1), -1);
  // As in PyTorch, the mean of integers is rounded down.
  const Tensor scaled = x.dtype() == DType::Int64
                            ? floor_divide(sums, size) * options.alpha
                            : sums * (options.alpha / static_cast<double>(size));
  return to(wide / pow(scaled + options.k, options.beta), at_least_float(x.dtype()));
}

}  // namespace wick
