// The fused kernels that work a row at a time.
#include <cmath>

#include "support/property.hpp"

namespace wick {
namespace {

using KernelRows = KernelTest;

Shape pick_rows() {
  return pick(0, 19) == 0 ? Shape{70, 1100} : Shape{pick_size(70), pick_size(70) + 3};
}

Tensor precise(const Tensor& x) { return x.to(DType::Float64); }

/// Compares a result and its gradients with those of a formula in float64.
void require_agreement(const Tensor& result, const Tensor& expected,
                       const std::vector<Tensor>& inputs, double slack) {
  const Tensor upstream = draw(result.shape(), result.dtype());
  const std::vector<Tensor> grads = grad(result, inputs, {{upstream}});
  const std::vector<Tensor> expected_grads = grad(expected, inputs, {{precise(upstream)}});
  const auto require_close = [&](const Tensor& actual, const Tensor& wanted) {
    Array values(wanted);
    values.magnitudes = wanted.abs().to_vector<double>();
    require_near(actual, values, 30, slack * epsilon(result.dtype()));
  };
  require_close(result, expected);
  for (std::size_t i = 0; i < inputs.size(); ++i) require_close(grads[i], expected_grads[i]);
}

DType pick_dtype() { return pick_flag() ? DType::Float32 : DType::Float64; }

TEST_F(KernelRows, LayerNormAndRmsNormMatchTheirFormulas) {
  for_all([] {
    const Shape shape = pick_rows();
    const DType dtype = pick_dtype();
    const bool centres = pick_flag();
    std::vector inputs{draw(shape, dtype).requires_grad_()};
    LayerNormOptions options{.eps = 0.1};
    if (pick_flag()) options.weight = inputs.emplace_back(draw({shape[1]}, dtype).requires_grad_());
    if (centres && pick_flag())
      options.bias = inputs.emplace_back(draw({shape[1]}, dtype).requires_grad_());

    const Tensor x = precise(inputs[0]);
    const Tensor centred = centres ? x - x.mean(1, true) : x;
    Tensor expected = centred / sqrt(centred.square().mean(1, true) + 0.1);
    if (options.weight.defined()) expected = expected * options.weight;
    if (options.bias.defined()) expected = expected + options.bias;
    require_agreement(centres ? layer_norm(inputs[0], shape[1], options)
                              : rms_norm(inputs[0], shape[1], {options.weight, 0.1}),
                      expected, inputs, 100);
  });
}

TEST_F(KernelRows, LayerNormLosesNothingToAnOffset) {
  const Tensor x = (arange(4096) % 2).to(DType::Float32) * 2 + 1e6;
  EXPECT_THAT(layer_norm(x, 4096, {.eps = 0}), IsNear(x - 1e6 - 1));
}

TEST_F(KernelRows, SoftmaxGradientsMatchTheirFormulas) {
  for_all([] {
    const Tensor x = draw(pick_rows(), pick_dtype()).requires_grad_();
    const int64_t dim = pick(0, 1);
    const Tensor shares = exp(precise(x)) / exp(precise(x)).sum(dim, true);
    const bool logs = pick_flag();
    require_agreement(logs ? log_softmax(x, dim) : softmax(x, dim), logs ? log(shares) : shares,
                      {x}, 100);
  });
}

TEST_F(KernelRows, CrossEntropyMatchesItsFormula) {
  for_all([] {
    const Shape shape = pick_rows();
    const Tensor x = draw(shape, pick_dtype()).requires_grad_();
    const Tensor target = scrambled(randint(0, shape[1], {shape[0]}));
    target[0].fill_(0);
    CrossEntropyOptions options{.ignore_index = 1, .reduction = static_cast<Reduction>(pick(0, 2))};
    Tensor shares = precise(target != 1);
    if (pick_flag()) {
      options.weight = scrambled(rand({shape[1]}, {.dtype = x.dtype()}) + 0.5);
      shares = shares * options.weight.take(target);
    } else if (pick_flag()) {
      options.label_smoothing = 0.25;
    }
    const Tensor surprise = log(exp(precise(x)).sum(1, true)) - x;
    Tensor expected = shares * lerp(surprise.gather(1, target.unsqueeze(1)).squeeze(1),
                                    surprise.mean(1), options.label_smoothing);
    if (options.reduction != Reduction::None) expected = expected.sum();
    if (options.reduction == Reduction::Mean) expected = expected / shares.sum();
    require_agreement(cross_entropy(x, target, options), expected, {x}, 10);
  });
}

TEST_F(KernelRows, GroupNormMatchesItsFormulaInEitherLayout) {
  for_all([] {
    const int64_t groups = pick(1, 5);
    const Shape shape{pick(1, 3), groups * pick_size(18), pick_size(9) + 1, pick_size(20)};
    const DType dtype = pick_dtype();
    const Tensor drawn = draw(shape, dtype) + 3;
    const Tensor channels_last = drawn.movedim(1, -1).contiguous().movedim(-1, 1);
    std::vector inputs{pick_from<Tensor>({drawn, drawn.contiguous(), channels_last})};
    GroupNormOptions options{.eps = 0.1};
    if (pick_flag()) options.weight = inputs.emplace_back(draw({shape[1]}, dtype));
    if (pick_flag()) options.bias = inputs.emplace_back(draw({shape[1]}, dtype));
    for (const Tensor& input : inputs) input.requires_grad_();

    const Tensor x = precise(inputs[0]).reshape({shape[0], groups, -1});
    const Tensor centred = x - x.mean(2, true);
    Tensor expected = (centred / sqrt(centred.square().mean(2, true) + 0.1)).reshape(shape);
    if (options.weight.defined()) expected = expected * options.weight.reshape({-1, 1, 1});
    if (options.bias.defined()) expected = expected + options.bias.reshape({-1, 1, 1});
    require_agreement(group_norm(inputs[0], groups, options), expected, inputs, 300);
  });
}

TEST_F(KernelRows, GroupNormLosesNothingToAnOffset) {
  const Tensor signs = (arange(4096) % 2).to(DType::Float32).view({1, 4, 32, 32}) * 2 - 1;
  for (const Tensor& x : {signs, signs.movedim(1, -1).contiguous().movedim(-1, 1)})
    EXPECT_THAT(group_norm(x + 1e6, 2, {.eps = 0}), IsNear(signs));
}

}  // namespace
}  // namespace wick
