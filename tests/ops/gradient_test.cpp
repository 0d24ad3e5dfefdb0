#include "support/gradient_table.hpp"

namespace wick {
namespace {

// Checks an elementwise op out of place, and in place on a view.
#define UNARY(op, domain)             \
  ROW(op, domain, x[0].op(), {2, 3}), \
      ROW(op##_, domain, on_a_view(x[0], [](const Tensor& v) { v.op##_(); }), {2, 3})
#define BINARY(op, domain)                                                                  \
  ROW(op, domain, x[0].op(x[1]), {2, 1}, {3}), ROW(op##_number, domain, x[0].op(0.7), {3}), \
      ROW(op##_, domain, on_a_view(x[0], [&](const Tensor& v) { v.op##_(x[1]); }), {2, 3}, {2})

/// Writes through real views of complex tensors and the reverse, and reads views made before that.
Tensor after_writes_to_parts(const Tensor& x, const Tensor& factors) {
  const Tensor whole = x.clone();
  const Tensor pairs = view_as_complex(whole.narrow(0, 2, 4).view({2, 2}));
  pairs.mul_(pairs.clone());
  const Tensor numbers = complex(factors, factors.sin());
  const Tensor parts = real(numbers);
  imag(numbers).mul_(whole.narrow(0, 1, 3).clone());
  numbers.exp_();
  whole.tanh_();
  return cat({whole, parts, pairs.abs()});
}

Tensor mask() { return tensor({true, false, true}); }
Tensor repeats() { return tensor({{2, 0, 2}, {1, 1, 0}}); }
Tensor constants(int64_t count) { return linspace(0.5, 2, count, {DType::Float64}); }

std::vector<GradientRow> elementwise() {
  return {
      UNARY(neg, AlsoComplex),
      UNARY(abs, Real),
      ROW(magnitude, AlsoComplex, x[0].abs(), {4}),
      UNARY(sign, Real),
      UNARY(square, AlsoComplex),
      UNARY(reciprocal, AlsoComplex),
      UNARY(sqrt, Positive),
      UNARY(rsqrt, Positive),
      UNARY(exp, AlsoComplex),
      UNARY(expm1, AlsoComplex),
      UNARY(log, Positive),
      UNARY(log1p, Positive),
      UNARY(sin, AlsoComplex),
      UNARY(cos, AlsoComplex),
      UNARY(tanh, AlsoComplex),
      UNARY(sigmoid, AlsoComplex),
      UNARY(erf, Real),
      UNARY(floor, Real),
      UNARY(ceil, Real),
      UNARY(round, Real),
      UNARY(trunc, Real),
      UNARY(relu, Real),
      UNARY(leaky_relu, Real),
      UNARY(silu, AlsoComplex),
      UNARY(tan, AlsoComplex),
      UNARY(sinh, AlsoComplex),
      UNARY(cosh, AlsoComplex),
      UNARY(atan, AlsoComplex),
      UNARY(asinh, AlsoComplex),
      UNARY(exp2, AlsoComplex),
      UNARY(sinc, AlsoComplex),
      UNARY(sgn, AlsoComplex),
      UNARY(log2, Positive),
      UNARY(log10, Positive),
      UNARY(lgamma, Positive),
      UNARY(digamma, Positive),
      UNARY(erfc, Real),
      UNARY(deg2rad, Real),
      UNARY(rad2deg, Real),
      UNARY(frac, Real),
      UNARY(nan_to_num, Real),
      UNARY(elu, Real),
      UNARY(celu, Real),
      UNARY(selu, Real),
      UNARY(relu6, Real),
      UNARY(hardtanh, Real),
      UNARY(hardsigmoid, Real),
      UNARY(hardswish, Real),
      UNARY(mish, Real),
      ROW(asin, Real, (x[0].sigmoid() * 0.9).asin(), {4}),
      ROW(acos, Real, (x[0].sigmoid() * 0.9).acos(), {4}),
      ROW(atanh, Real, (x[0].sigmoid() * 0.9).atanh(), {4}),
      ROW(erfinv, Real, (x[0].sigmoid() * 0.9).erfinv(), {4}),
      ROW(logit, Real, (x[0].sigmoid() * 0.9).logit(), {4}),
      ROW(acosh, Positive, (x[0] + 1).acosh(), {4}),
      ROW(hardshrink, Real, x[0].hardshrink(), {2, 4}),
      ROW(softshrink, Real, x[0].softshrink(), {2, 4}),
      ROW(softplus, Real, x[0].softplus(), {2, 4}),
      ROW(log_sigmoid, Real, x[0].log_sigmoid(), {2, 4}),
      ROW(softsign, Real, x[0].softsign(), {2, 4}),
      ROW(glu, Real, x[0].glu(), {2, 4}),
      ROW(atan2, Real, x[0].atan2(x[1]), {2, 1}, {3}),
      ROW(hypot, Real, x[0].hypot(x[1]), {2, 1}, {3}),
      ROW(fmax, Real, x[0].fmax(x[1]), {2, 1}, {3}),
      ROW(fmin, Real, x[0].fmin(x[1]), {2, 1}, {3}),
      ROW(copysign, Real, x[0].copysign(x[1]), {2, 1}, {3}),
      ROW(logaddexp, Real, x[0].logaddexp(x[1]), {2, 1}, {3}),
      BINARY(fmod, Positive),
      BINARY(xlogy, Positive),
      ROW(threshold, Real, x[0].threshold(0.2, 3), {6}),
      ROW(prelu, Real, x[0].prelu(x[1]), {2, 3, 2}, {3}),
      ROW(angle, AlsoComplex, x[0].angle(), {4}),
      ROW(lerp, AlsoComplex, x[0].lerp(x[1], x[2]), {3}, {2, 1}, {3}),
      ROW(addcmul_, AlsoComplex,
          on_a_view(x[0], [&](const Tensor& v) { v.addcmul_(v, x[1], {2}); }), {2, 3}, {2}),
      ROW(addcdiv, Positive, x[0].addcdiv(x[1], x[2], {2}), {3}, {2, 1}, {3}),
      ROW(polar, Positive, polar(x[0], x[1]).imag(), {3}, {2, 1}),
      ROW(write_to_parts, Real, after_writes_to_parts(x[0], x[1]), {7}, {3}),
      BINARY(add, AlsoComplex),
      BINARY(sub, AlsoComplex),
      BINARY(mul, AlsoComplex),
      BINARY(div, AlsoComplex),
      BINARY(remainder, Real),
      BINARY(pow, Positive),
      BINARY(clamp_min, Real),
      BINARY(clamp_max, Real),
      ROW(complex_roots, AlsoComplex,
          (x[0] + 9).sqrt() + (x[0] + 9).rsqrt() + (x[0] + 9).log() + (x[0] + 9).pow(x[1] / 4), {3},
          {3}),
      ROW(complex_abs, AlsoComplex, x[0].abs(), {3}),
      ROW(conj, AlsoComplex, x[0].conj(), {3}),
      ROW(alpha, AlsoComplex, sub(x[0], x[1], {.alpha = 3}), {3}, {}),
      ROW(number_first, Real, 2 / x[0] + (1 - x[0]) + pow(2, x[0]), {3}),
      ROW(small_powers, Positive,
          x[0].pow(2) + x[0].pow(0.5) + x[0].pow(1) + x[0].pow(0) + x[0].pow(-1), {3}),
      ROW(by_itself, AlsoComplex, on_a_view(x[0], [](const Tensor& v) { v.mul_(v); }), {2, 3}),
      ROW(gelu, Real, gelu(x[0]), {5}),
      ROW(gelu_tanh, Real, gelu(x[0], {Approximate::Tanh}), {5}),
      ROW(maximum, Real, maximum(x[0], x[1]), {2, 3}, {3}),
      ROW(minimum, Real, minimum(x[0], x[1]), {2, 3}, {3}),
      ROW(clamp, Real, clamp(x[0], x[1], x[2]), {4, 5}, {5}, {4, 1}),
      ROW(clamp_, Real, x[0].clone().clamp_(-0.5, x[1]), {4, 5}, {5}),
      ROW(where, AlsoComplex, where(mask(), x[0], x[1]), {2, 3}, {2, 1}),
      ROW(masked_fill, AlsoComplex, x[0].masked_fill(mask(), x[1]), {2, 3}, {}),
      ROW(masked_fill_, Real, x[0].clone().masked_fill_(mask(), x[1]), {2, 3}, {}),
      ROW(dropout, Real, dropout(x[0], {.generator = Generator(1)}), {9}),
  };
}

std::vector<GradientRow> reductions() {
  return {
      ROW(sum, AlsoComplex, x[0].sum({0, 2}), {2, 3, 2}),
      ROW(sum_0d, Real, x[0].sum(0), Shape()),
      ROW(mean, AlsoComplex, x[0].mean(-1, true), {2, 3}),
      ROW(prod, AlsoComplex, x[0].prod(1), {2, 5}),
      ROW(var, AlsoComplex, x[0].var(0), {4, 2}),
      ROW(std, Real, x[0].std({}, false, {.correction = 0}), {4, 2}),
      ROW(logsumexp, Real, x[0].logsumexp(1), {2, 3}),
      ROW(amax, Real, x[0].amax({0, 2}), {2, 3, 2}),
      ROW(amin, Real, x[0].amin(1, true), {2, 3}),
      ROW(max, Real, x[0].max() + x[0].min(), {2, 3}),
      ROW(max_dim, Real, x[0].max(0).values + x[0].min(1, true).values, {2, 3}),
      ROW(softmax, Real, x[0].softmax(0), {3, 2}),
      ROW(log_softmax, Real, x[0].log_softmax(-1), {2, 3}),
  };
}

std::vector<GradientRow> movements() {
  return {
      ROW(view, AlsoComplex, x[0].contiguous().view({3, -1}), {2, 3}),
      ROW(reshape, Real, x[0].t().reshape({2, 3}).flatten().unflatten(0, {3, 2}), {2, 3}),
      ROW(squeeze, Real, x[0].squeeze().unsqueeze(-1), {2, 1, 3}),
      ROW(permute, Real, x[0].permute({2, 0, 1}).movedim(0, 1).mT().transpose(0, 2), {2, 3, 4}),
      ROW(expand, Real, x[0].expand({2, -1, 3}) * x[0].expand_as(ones({2, 3})), {2, 1}),
      ROW(index, Real, x[0].index({-1, NewAxis(), Ellipsis(), Slice(1, {}, 2)}), {2, 2, 5}),
      ROW(split, Real, x[0].split(2, 1)[1] * x[0].chunk(2, 1)[1], {2, 5}),
      ROW(unbind, Real, x[0].unbind(1)[2] * x[0].select(1, 0), {2, 3}),
      ROW(index_select, AlsoComplex, x[0].index_select(1, repeats()[0]), {2, 3}),
      ROW(gather, AlsoComplex, x[0].gather(1, repeats()), {3, 4}),
      ROW(scatter_add, AlsoComplex, x[0].scatter_add(0, repeats(), x[1]), {3, 3}, {2, 4}),
      ROW(scatter_add_, Real, x[0].clone().scatter_add_(0, repeats(), x[1]), {3, 3}, {2, 3}),
      ROW(to_complex, Real, x[0].to(DType::Complex128).exp().to(DType::Float64), {3}),
      ROW(cat, AlsoComplex, cat({x[0], x[1], x[0]}, 1), {2, 3}, {2, 1}),
      ROW(stack, Real, stack({x[0], x[1]}, -1), {2}, {2}),
      ROW(copy_, AlsoComplex, on_a_view(x[0], [&](const Tensor& v) { v.copy_(x[1]); }), {2, 3},
          {2}),
      ROW(fill_, Real, on_a_view(x[0], [&](const Tensor& v) { v[0].fill_(x[1]), v[1].zero_(); }),
          {2, 3}, {}),
      ROW(overwritten, Real,
          on_a_view(
              x[0],
              [](const Tensor& v) { v[0].gt_(0), v[1].normal_({.generator = Generator(1)}); }),
          {2, 3}),
  };
}

Tensor normalized(const Inputs& x, bool training, Activation activation) {
  return batch_norm(x[0], constants(2), constants(2),
                    {x[1], x[2], training, 0.1, 1e-5, activation});
}

std::vector<GradientRow> layers() {
  using enum Activation;
  return {
      ROW(mm, AlsoComplex, mm(x[0], x[1]), {2, 3}, {3, 4}),
      ROW(mm_transposed, AlsoComplex, mm(x[0], x[1].t()), {2, 3}, {4, 3}),
      ROW(bmm, Real, bmm(x[0], x[1]), {2, 2, 3}, {2, 3, 1}),
      ROW(dot, AlsoComplex, dot(x[0], x[1]), {3}, {3}),
      ROW(matmul_broadcast, Real, matmul(x[0], x[1]), {2, 1, 2, 3}, {2, 3, 2}),
      ROW(matmul_folded, Real, matmul(x[0], x[1]), {2, 2, 3}, {3, 2}),
      ROW(matmul_vectors, Real, matmul(x[0], matmul(x[1], x[2]).t()), {2}, {2, 2, 3}, {3}),
      ROW(linear, AlsoComplex, linear(x[0], x[1], {x[2]}), {2, 2, 3}, {4, 3}, {4}),
      ROW(linear_vector, Real, linear(x[0], x[1], {x[2]}), {3}, {4, 3}, {4}),
      ROW(linear_relu, Real, linear(x[0], x[1], {x[2], x[3], ReLU}), {5, 3}, {2, 3}, {2}, {5, 2}),
      ROW(linear_tanh, Real, linear(x[0], x[1], {.activation = Tanh}), {2, 3}, {2, 3}),
      ROW(linear_gelu, Real, linear(x[0], x[1], {.activation = GELU}), {2, 3}, {2, 3}),
      ROW(conv2d, Real, conv2d(x[0], x[1], {x[2], {2, 1}, {1, 2}, {1, 2}, 2}), {2, 4, 4, 3},
          {2, 2, 3, 2}, {2}),
      ROW(conv2d_depthwise, Real, conv2d(x[0], x[1], {.padding = 1, .groups = 2}), {2, 3, 3},
          {2, 1, 2, 2}),
      ROW(conv2d_fused, Real, conv2d(x[0], x[1], {.residual = x[2], .activation = Sigmoid}),
          {1, 1, 3, 3}, {2, 1, 2, 2}, {1, 2, 2, 2}),
      ROW(conv2d_silu, Real, conv2d(x[0], x[1], {.activation = SiLU}), {1, 1, 3, 3}, {2, 1, 2, 2}),
      ROW(max_pool2d, Real, max_pool2d(x[0], 3, {2, 1, 1, true}), {2, 2, 4, 5}),
      ROW(avg_pool2d, Real, avg_pool2d(x[0], {3, 2}, {2, 1, true, false}), {2, 4, 5}),
      ROW(adaptive_avg_pool2d, Real, adaptive_avg_pool2d(x[0], {3, 2}), {1, 2, 4, 5}),
      ROW(batch_norm, Real, normalized(x, true, None), {3, 2, 2, 2}, {2}, {2}),
      ROW(batch_norm_relu, Real, normalized(x, true, ReLU), {5, 2}, {2}, {2}),
      ROW(batch_norm_eval, Real, normalized(x, false, ReLU), {3, 2, 2}, {2}, {2}),
      ROW(batch_norm_bare, Real, batch_norm(x[0], {}, {}, {.training = true, .activation = GELU}),
          {4, 2}),
      ROW(mse_loss, Real, mse_loss(x[0], x[1]), {2, 3}, {2, 3}),
      ROW(nll_loss, Real, nll_loss(x[0], repeats(), {constants(3), 1, Reduction::None}), {2, 3, 3}),
      ROW(cross_entropy, Real,
          cross_entropy(x[0], repeats()[0], {constants(4), 0, Reduction::Mean, 0.2}), {3, 4}),
      ROW(cross_entropy_probabilities, Positive,
          cross_entropy(x[0], x[1], {.label_smoothing = 0.1}), {3, 4}, {3, 4}),
  };
}

CHECK_GRADIENTS(Elementwise, elementwise());
CHECK_GRADIENTS(Reductions, reductions());
CHECK_GRADIENTS(Movements, movements());
CHECK_GRADIENTS(Layers, layers());

Tensor slope(const std::function<Tensor(const Tensor&)>& function, const NestedValues& at) {
  const Tensor x = tensor(at, {.requires_grad = true});
  return grad(function(x).sum(), {x})[0];
}

#define SLOPE(expression, ...) slope([](const Tensor& x) { return expression; }, {__VA_ARGS__})

TEST(GradientAtAnEdge, IsPyTorchs) {
  EXPECT_THAT(SLOPE(x.sigmoid(), -200.0, 200.0), HasValues({0, 0}));
  EXPECT_THAT(SLOPE(x.prod(), 0.0, 2.0, 3.0), HasValues({6, 0, 0}));
  EXPECT_THAT(SLOPE(x.max(), 1.0, 1.0, 0.0), HasValues({0.5, 0.5, 0}));
  EXPECT_THAT(SLOPE(x.max(0).values, 1.0, 1.0), HasValues({1, 0}));
  EXPECT_THAT(SLOPE(maximum(x, ones({1})), 1.0), HasValues({0.5}));
  EXPECT_THAT(SLOPE(x.relu() + x.abs(), 0.0), HasValues({0}));
  EXPECT_THAT(SLOPE(x.clamp(0, 1), 0.0, 1.0, 2.0), HasValues({1, 1, 0}));
  EXPECT_THAT(SLOPE(x.pow(0) + pow(0, x + 1), 0.0), HasValues({0}));
  EXPECT_THAT(SLOPE(x.std(), 2.0, 2.0), HasValues({0, 0}));
  EXPECT_FAILS(SLOPE(x.floor_divide(2), 3.0), Autograd, "backward: floor_divide has no gradient");
}

TEST(Gradcheck, FindsAWrongGradient) {
  const TensorFunction wrong = [](const Inputs& x) { return x[0] * x[0].detach(); };
  EXPECT_FALSE(gradcheck(wrong, {variable({2})}, {.raise_exception = false}));
  EXPECT_FAILS(gradcheck(wrong, {variable({2})}), Autograd, "element 0 of input 0");
  EXPECT_FAILS(gradcheck(wrong, {ones({2}, {.requires_grad = true})}), DType, "need float64");

  const Function once(
      "once",
      [](FunctionContext& context, const Inputs& x) {
        context.save_for_backward(x);
        return Inputs{x[0] * x[0]};
      },
      [](FunctionContext& context, const Inputs& grads) {
        return Inputs{2 * grads[0] * context.saved_tensors()[0].detach()};
      });
  const TensorFunction square = [&](const Inputs& x) { return once.apply(x)[0]; };
  EXPECT_TRUE(gradcheck(square, {variable({2})}));
  EXPECT_FALSE(gradgradcheck(square, {variable({2})}, {.raise_exception = false}));
}

}  // namespace
}  // namespace wick
