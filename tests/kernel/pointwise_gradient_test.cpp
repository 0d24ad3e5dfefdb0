// An activation or a pointwise loss has its gradient twice: as one formula, and in ops for higher
// orders. The tables under tests/ops check float64 against finite differences.
#include "support/property.hpp"

namespace wick {
namespace {

using KernelPointwiseGradients = KernelTest;

struct Pointwise {
  std::string name;
  Tensor (*op)(const Tensor& x, const Tensor& share);
};

#define POINTWISE(expression) \
  {#expression, [](const Tensor& x, [[maybe_unused]] const Tensor& share) { return expression; }}

const std::vector<Pointwise> kPointwise{
    POINTWISE(leaky_relu(x)),
    POINTWISE(hardtanh(x)),
    POINTWISE(relu6(x * 4)),
    POINTWISE(hardsigmoid(x * 2)),
    POINTWISE(hardswish(x * 2)),
    POINTWISE(hardshrink(x)),
    POINTWISE(softshrink(x)),
    POINTWISE(softsign(x)),
    POINTWISE(elu(x, {.alpha = 2})),
    POINTWISE(celu(x, {.alpha = 2})),
    POINTWISE(selu(x)),
    POINTWISE(softplus(x, {.beta = 2, .threshold = 3})),
    POINTWISE(log_sigmoid(x)),
    POINTWISE(mish(x)),
    POINTWISE(sin(x)),
    POINTWISE(cos(x)),
    POINTWISE(pow(x, 2)),
    POINTWISE(pow(x, 3)),
    POINTWISE(clamp(x, -1, 0.5)),
    POINTWISE(mse_loss(x, share)),
    POINTWISE(l1_loss(x, share)),
    POINTWISE(huber_loss(x, share)),
    POINTWISE(smooth_l1_loss(x, share)),
    POINTWISE(binary_cross_entropy(sigmoid(x / 2), share)),
    POINTWISE(binary_cross_entropy_with_logits(x, share)),
    POINTWISE(kl_div(x, share)),
    POINTWISE(poisson_nll_loss(x, share)),
};

TEST_F(KernelPointwiseGradients, InFloat32MatchTheComposedOnesInFloat64) {
  for (const Pointwise& function : kPointwise) {
    SCOPED_TRACE(function.name);
    // Sixteenths fall on the kinks too, where both forms must choose the same side.
    const Tensor x = (arange(-70, 71) / 16).requires_grad_();
    const Tensor share = rand(x.shape());
    const Tensor y = function.op(x, share);
    const Tensor upstream = randn(y.shape()) * x.numel() / y.numel();
    const Tensor wide = x.detach().to(DType::Float64).requires_grad_();
    const Tensor composed =
        grad(function.op(wide, share.to(DType::Float64)), {wide},
             {.grad_outputs = {upstream.to(DType::Float64)}, .create_graph = true})[0];
    const Tensor error = (grad(y, {x}, {{upstream}})[0] - composed).abs() / (composed.abs() + 1);
    EXPECT_LT(error.max().item<double>(), 16 * epsilon(DType::Float32));
  }
}

}  // namespace
}  // namespace wick
