// Softmax and log-softmax along any dimension.
#include <algorithm>

#include "ops/dimensions.hpp"

namespace wick {
namespace {

/// Runs the kernel along any dimension. The result has the stride order of `x`.
Tensor launch_softmax(kernel::Softmax softmax, int64_t dim, const Tensor& x,
                      const OptionalTensor& grad = {}) {
  const NoGrad no_grad;
  Tensor y = allocate_like(x, x.dtype());
  if (x.numel() == 0) return y;
  if (x.is_contiguous() && dim >= x.dim() - 1) {
    launch(softmax, {y}, {x, grad.defined() ? contiguous(grad) : grad});
    return y;
  }
  Shape order = memory_order(x);
  const int64_t place = std::ranges::find(order, dim) - order.begin();
  Shape lines = lines_along(permute(x, order).shape(), place);
  // With fewer lines side by side than this, most lanes would be idle, and transposing is quicker.
  constexpr int64_t kFewestLines = 4;
  softmax.strided =
      lines[2] >= kFewestLines && device_runs(kernel::Softmax{.log = false, .strided = true}, x);
  if (!softmax.strided) {
    std::rotate(order.begin() + place, order.begin() + place + 1, order.end());
    lines = {lines[0] * lines[2], lines[1]};
  }
  const auto as_lines = [&](const Tensor& t) {
    return t.defined() ? view(contiguous(permute(t, order)), lines) : t;
  };
  const Tensor destination = permute(y, order);
  const Tensor results = destination.is_contiguous()
                             ? destination
                             : allocate(destination.shape(), x.dtype(), x.device());
  launch(softmax, {view(results, lines)}, {as_lines(x), as_lines(grad)});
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

Tensor softmin(const Tensor& x, int64_t dim, const SoftmaxOptions& options) {
  const Op op("softmin");
  WICK_AUTOCAST(softmin, x, dim, options);
  return softmax(-x, dim, options);
}

}  // namespace wick
