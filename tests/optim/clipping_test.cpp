#include "support/testing.hpp"

namespace wick {
namespace {

Tensor with_grad(const Tensor& grad) {
  const Tensor parameter = zeros_like(grad).requires_grad_();
  parameter.set_grad(grad);
  return parameter;
}

TEST(ClipGradNorm, TakesAllGradientsAsOneVector) {
  for (const auto& [type, norm] : {std::pair{2.0, 13.0}, {1.0, 19.0}, {kInf, 12.0}}) {
    const Tensor x = with_grad(tensor({3.0, -4.0}));
    const Tensor y = with_grad(tensor({-12.0}, {.dtype = DType::Float64}));
    const std::vector<Tensor> parameters{x, variable({2}), with_grad(ones({0})), y, x};
    EXPECT_THAT(optim::clip_grad_norm_(parameters, 100, {type}), HasValues({norm}, 1e-6));
    EXPECT_THAT(x.grad(), HasValues({3, -4}));
    optim::clip_grad_norm_(parameters, norm / 2, {type});
    EXPECT_THAT(cat({x.grad(), y.grad()}), HasValues({1.5, -2, -6}, 1e-6));
  }
  EXPECT_THAT(optim::clip_grad_norm_({variable({2})}, 1), HasValues({0}));
}

TEST(ClipGradNorm, TakesComplexNumbersAndHalfFloatsWhoseNormOverflows) {
  const Tensor half = with_grad(tensor({48000.0, 64000.0}, {.dtype = DType::Float16}));
  const Tensor z = with_grad(complex(tensor({0.0}), tensor({192000.0})));
  EXPECT_THAT(optim::clip_grad_norm_({half, z}, 13), HasValues({208000}, 0.05));
  EXPECT_THAT(half.grad(), HasValues({3, 4}, 4e-3));
  EXPECT_THAT(imag(z.grad()), HasValues({12}, 1e-5));
}

TEST(ClipGradNorm, AnErrorLeavesTheGradients) {
  const Tensor x = with_grad(tensor({1.0, kInf}));
  EXPECT_FAILS(optim::clip_grad_norm_({x}, 1, {.error_if_nonfinite = true}), Value,
               "clip_grad_norm_: the norm of the gradients is inf");
  EXPECT_FAILS(optim::clip_grad_norm_({x}, -1), Value, "max_norm must be 0 or more");
  EXPECT_FAILS(optim::clip_grad_norm_({x}, 1, {0}), Value, "norm_type must be positive");
  EXPECT_THAT(x.grad(), HasValues({1, kInf}));
}

TEST(ClipGradValue, ClampsAndKeepsNaN) {
  const Tensor x = with_grad(tensor({-3.0, 0.5, kInf, kNaN}));
  EXPECT_FAILS(optim::clip_grad_value_({x, with_grad(ones({1}, {DType::Complex64}))}, 0), DType,
               "a gradient");
  EXPECT_FAILS(optim::clip_grad_value_({x}, kNaN), Value, "clip_value must be 0 or more");
  optim::clip_grad_value_({x, variable({1})}, 2);
  EXPECT_THAT(x.grad(), HasValues({-2, 0.5, 2, kNaN}));
}

}  // namespace
}  // namespace wick
