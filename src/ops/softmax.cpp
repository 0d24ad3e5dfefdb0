// Softmax and log-softmax along any dimension.
#include "ops/op.hpp"

namespace wick {
namespace {

/// Runs the kernel along any dimension. The result has the stride order of `x`.
Tensor launch_softmax(const kernel::Softmax& softmax, int64_t dim, const Tensor& x,
                      const OptionalTensor& grad = {}) {
  const NoGrad no_grad;
  const auto rows = [dim](const Tensor& t) {
    return t.defined() ? contiguous(transpose(t, dim, -1)) : t;
  };
  Tensor y = allocate_like(x, x.dtype());
  const Tensor destination = transpose(y, dim, -1);
  const Tensor results = destination.is_contiguous()
                             ? destination
                             : allocate(destination.shape(), x.dtype(), x.device());
  launch(softmax, {results}, {rows(x), rows(grad)});
  if (!results.is_same(destination)) copy_(destination, results);
  return y;
}

Tensor softmax_along(const Tensor& x, int64_t dim, bool log) {
  check_floating(x, "the input");
  dim = wrap_dim(dim, x.dim());
  Tensor y = launch_softmax({log}, dim, x);
  record(y, {x}, save(y), [dim, log](const Tensor& grad, const Tensor& result) {
    if (!is_recorded({grad, result})) return launch_softmax({log, true}, dim, result, grad);
    const Tensor g = widened(grad);
    return log ? g - exp(widened(result)) * sum(g, dim, true)
               : result * (g - sum(g * result, dim, true));
  });
  return y;
}

}  // namespace

Tensor softmax(const Tensor& x, int64_t dim, const SoftmaxOptions& options) {
  const Op op("softmax");
  WICK_AUTOCAST(softmax, x, dim, options);
  return softmax_along(to(x, options.dtype.value_or(x.dtype())), dim, false);
}

Tensor log_softmax(const Tensor& x, int64_t dim, const SoftmaxOptions& options) {
  const Op op("log_softmax");
  WICK_AUTOCAST(log_softmax, x, dim, options);
  return softmax_along(to(x, options.dtype.value_or(x.dtype())), dim, true);
}

}  // namespace wick
