#include <cmath>

#include "support/property.hpp"

namespace wick {
namespace {

using KernelBatchNorm = KernelTest;

TEST_F(KernelBatchNorm, BothPassesMatchALoop) {
  for_all([] {
    const DType dtype = pick_flag() ? DType::Float32 : DType::Float64;
    const Shape shape =
        pick(0, 29) == 0 ? Shape{3, 17, 1500} : Shape{pick(4, 9), pick_size(40), pick_size(40)};
    const Tensor x = draw(shape, dtype).requires_grad_();
    const Tensor weight = draw({shape[1]}, dtype).requires_grad_();
    const Tensor bias = draw({shape[1]}, dtype).requires_grad_();
    const Tensor running_mean = draw({shape[1]}, dtype);
    const Tensor running_var = scrambled(rand({shape[1]}, {.dtype = dtype}) + 0.5);
    const Tensor upstream = draw(shape, dtype);
    const bool training = pick_flag();
    const bool relu = pick_flag();

    const Array xs(x);
    const Array ups(upstream);
    const Array scales(weight);
    const Array shifts(bias);
    const auto count = static_cast<double>(shape[0] * shape[2]);
    Array mean = training ? Array(weight.shape()) : Array(running_mean);
    Array variance = training ? Array(weight.shape()) : Array(running_var);
    if (training) {
      for_each_index(shape, [&](const Shape& i) { mean.add({i[1]}, xs[i] / count); });
      for_each_index(shape, [&](const Shape& i) {
        variance.add({i[1]}, std::pow(xs[i] - mean[{i[1]}], 2) / count);
      });
    }
    const auto invstd = [&](const Shape& i) { return 1 / std::sqrt(variance[{i[1]}] + 1e-5); };
    const auto unit = [&](const Shape& i) { return (xs[i] - mean[{i[1]}]) * invstd(i); };

    const Tensor result =
        batch_norm(x, running_mean, running_var,
                   {weight, bias, training, 1.0, 1e-5, relu ? Activation::ReLU : Activation::None});
    const Array results(result);
    const auto passed = [&](const Shape& i) { return relu && results[i] == 0 ? 0 : ups[i]; };
    Array y(shape);
    Array dweight(weight.shape());
    Array dbias(weight.shape());
    for_each_index(shape, [&](const Shape& i) {
      y.add(i, std::max(unit(i) * scales[{i[1]}] + shifts[{i[1]}], relu ? 0 : -kInf));
      dweight.add({i[1]}, passed(i) * unit(i));
      dbias.add({i[1]}, passed(i));
    });
    Array dx(shape);
    for_each_index(shape, [&](const Shape& i) {
      const double shared = training ? (dbias[{i[1]}] + unit(i) * dweight[{i[1]}]) / count : 0;
      dx.add(i, (passed(i) - shared) * invstd(i) * scales[{i[1]}]);
    });

    // The inputs are of the order of 1, and so are the terms that cancel.
    const double slack = 100 * epsilon(dtype);
    require_near(result, y, 30, slack);
    require_near(running_mean, mean, 4);
    for (double& value : variance.values) value *= training ? count / (count - 1) : 1;
    require_near(running_var, variance, 30);
    const std::vector<Tensor> grads = grad(result, {x, weight, bias}, {{upstream}});
    require_near(grads[0], dx, 30, slack);
    require_near(grads[1], dweight, 30, slack);
    require_near(grads[2], dbias, 4);
  });
}

}  // namespace
}  // namespace wick
