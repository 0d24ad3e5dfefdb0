#include "support/property.hpp"

namespace wick {
namespace {

using KernelConv = KernelTest;

struct Problem {
  Shape input;
  Shape weight;
  ConvOptions options;
};

Problem pick_problem() {
  Problem problem{{pick(1, 3), 0, 0, 0}, {0, 0, pick(1, 3), pick(1, 3)}, {}};
  ConvOptions& options = problem.options;
  options.stride = {pick(1, 3), pick(1, 3)};
  options.padding = {pick(0, 2), pick(0, 2)};
  options.dilation = {pick(1, 2), pick(1, 2)};
  // Groups, inputs and outputs of a group, and the largest side: ordinary, depthwise, deep, wide,
  // and of several bands.
  const auto kind = pick_from<Shape>({{pick(1, 3), pick_size(5), pick_size(18), 6},
                                      {pick_size(35), 1, 1, 10},
                                      {1, pick_size(140), 2, 2},
                                      {1, 2, pick_size(210), 2},
                                      {1, 1, pick(1, 3), 45}});
  options.groups = kind[0];
  problem.input[1] = kind[0] * kind[1];
  problem.weight[0] = kind[0] * kind[2];
  problem.weight[1] = kind[1];
  for (const int axis : {0, 1}) {
    const int64_t least =
        (problem.weight[2 + axis] - 1) * options.dilation[axis] + 1 - 2 * options.padding[axis];
    problem.input[2 + axis] = std::max<int64_t>(least, 1) + pick(0, kind[3]);
  }
  return problem;
}

TEST_F(KernelConv, AllThreePassesMatchALoop) {
  for_all([] {
    Problem problem = pick_problem();
    ConvOptions& options = problem.options;
    const DType dtype = pick_float_dtype();
    const Tensor x = draw(problem.input, dtype).requires_grad_();
    const Tensor weight = draw(problem.weight, dtype).clone().requires_grad_();
    options.bias = draw({weight.size(0)}, dtype);
    Shape shape{x.size(0), weight.size(0)};
    for (const int axis : {0, 1}) {
      const int64_t room = x.size(2 + axis) + 2 * options.padding[axis] -
                           (weight.size(2 + axis) - 1) * options.dilation[axis] - 1;
      shape.push_back(room / options.stride[axis] + 1);
    }
    options.residual = draw(shape, dtype);
    const Tensor upstream = draw(shape, dtype);

    const std::vector<Array> given{Array(x), Array(weight), Array(options.bias),
                                   Array(options.residual), Array(upstream)};
    Array y(shape);
    Array dx(x.shape());
    Array dweight(weight.shape());
    for_each_index(shape, [&](const Shape& out) {
      y.add(out, given[2].values[out[1]]);
      y.add(out, given[3][out]);
      const int64_t group = out[1] / (shape[1] / options.groups);
      for_each_index({1, problem.weight[1], problem.weight[2], problem.weight[3]}, [&](Shape tap) {
        Shape in{out[0], group * problem.weight[1] + tap[1]};
        for (const int axis : {0, 1}) {
          in.push_back(out[2 + axis] * options.stride[axis] - options.padding[axis] +
                       tap[2 + axis] * options.dilation[axis]);
          if (in.back() < 0 || in.back() >= problem.input[2 + axis]) return;
        }
        tap[0] = out[1];
        y.add(out, given[0][in] * given[1][tap]);
        dx.add(in, given[4][out] * given[1][tap]);
        dweight.add(tap, given[4][out] * given[0][in]);
      });
    });

    const Tensor result = conv2d(x, weight, options);
    require(result.movedim(1, -1).is_contiguous(), "the result is not channels-last");
    // As in PyTorch, cuDNN rounds its sum to a half float before the bias is added.
    const bool rounds_twice = !test_device().is_cpu() && element_size(dtype) == 2;
    require_near(result, y, 4 + (rounds_twice ? epsilon(dtype) / 2 / epsilon(DType::Float32) : 0));
    require(bits_of(conv2d(x, weight, options)) == bits_of(result),
            "a prepacked weight changes the result");
    const std::vector<Tensor> grads = grad(result, {x, weight}, {{upstream}});
    require_near(grads[0], dx, 4);
    require_near(grads[1], dweight, 4);
  });
}

/// Results and both gradients.
std::vector<Tensor> passes(const Tensor& x, const Tensor& weight, const ConvOptions& options,
                           const Tensor& upstream) {
  const Tensor y = conv2d(x.requires_grad_(), weight.requires_grad_(), options);
  std::vector<Tensor> all = grad({y}, {x, weight}, {{upstream}});
  all.push_back(y);
  return all;
}

// Winograd's transforms only add and halve, so on small integers they are exact. float64 takes the
// implicit GEMM, which the test above has checked.
TEST_F(KernelConv, ThreeByThreeIsExactOnIntegers) {
  if (!test_device().is_cpu()) GTEST_SKIP() << "cuDNN chooses its own way";
  for_all([] {
    // Inputs, outputs, and the largest side: several blocks of channels, or of tiles.
    const auto kind = pick_from<Shape>({{pick(16, 140), pick(16, 20), 5},
                                        {pick(16, 20), pick(16, 140), 5},
                                        {16, 17, 26},
                                        {67, 65, 2}});
    const Shape padding{pick(0, 3), pick(0, 1)};
    Shape input{pick(1, 3), kind[0]};
    Shape output{input[0], kind[1]};
    for (const int64_t margin : padding) {
      input.push_back(std::max<int64_t>(3 - 2 * margin, 1) + pick(0, kind[2]));
      output.push_back(input.back() + 2 * margin - 2);
    }
    const auto integers = [](const Shape& shape) {
      return randint(-3, 4, shape, {.dtype = DType::Float32});
    };
    const Tensor x = integers(input);
    Tensor weight = integers({kind[1], kind[0], 3, 3});
    if (pick_flag()) weight = scrambled(weight).clone();
    const Tensor upstream = integers(output);
    const ConvOptions options{.bias = integers({kind[1]}),
                              .padding = padding,
                              .residual = integers(output),
                              .activation = pick_flag() ? Activation::ReLU : Activation::None};
    const auto wide = [](const Tensor& values) { return values.detach().to(DType::Float64); };
    ConvOptions wide_options = options;
    wide_options.bias = wide(options.bias);
    wide_options.residual = wide(options.residual);
    const std::vector<Tensor> expected =
        passes(wide(x), wide(weight), wide_options, wide(upstream));
    const std::vector<Tensor> actual = passes(x, weight, options, upstream);
    for (std::size_t i = 0; i < actual.size(); ++i) require_near(actual[i], Array(expected[i]), 0);
  });
}

TEST_F(KernelConv, ThreeByThreeHasTheSameBitsOnAnyThreadsAndWithPrepackedWeights) {
  if (!test_device().is_cpu()) GTEST_SKIP() << "cuDNN chooses its own way";
  const int usual = get_num_threads();
  for (const int64_t side : {5, 23}) {
    const Tensor x = randn({3, 70, side, side});
    const Tensor weight = randn({131, 70, 3, 3});
    const Tensor upstream = randn({3, 131, side, side});
    std::string first;
    for (const int threads : {1, 2, 7, 64}) {
      set_num_threads(threads);
      std::string bits;
      for (const Tensor& result : passes(x, weight, {.padding = 1}, upstream))
        bits += bits_of(result);
      if (first.empty()) first = bits;
      EXPECT_TRUE(bits == first) << threads << " threads, and a side of " << side;
    }
  }
  set_num_threads(usual);
}

// float64 always takes the direct sum, and small integers make that exact.
TEST_F(KernelConv, ThreeByThreeGivesTheDirectSumBesideInfiniteAndHugePixels) {
  if (!test_device().is_cpu()) GTEST_SKIP() << "cuDNN chooses its own algorithm";
  const auto passes = [](const Tensor& image, const Tensor& filter, DType dtype) {
    const Tensor x = image.to(dtype, {.copy = true}).requires_grad_();
    const Tensor weight = filter.to(dtype, {.copy = true}).requires_grad_();
    const Tensor y = conv2d(x, weight, {.padding = 1});
    const Tensor flat = ones_like(x).requires_grad_();
    return std::vector{y.detach(), grad(y, {weight}, {{ones_like(y) / 64}})[0],
                       grad(conv2d(flat, weight, {.padding = 1}), {flat}, {{x.detach()}})[0]};
  };
  const Tensor identity = zeros({16, 16, 3, 3});
  nn::init::dirac_(identity);
  for (const auto& [value, filter] :
       {std::pair{-kInf, full({16, 16, 3, 3}, 1.0 / 256)},
        std::pair{-0x1.fp127, full({16, 16, 3, 3}, 1.0 / 256)}, std::pair{-0x1p100, identity}}) {
    const Tensor image = ones({1, 16, 8, 8});
    image.index({Ellipsis(), Slice(2, 5), Slice(3, 6)}).fill_(value);
    const std::vector<Tensor> results = passes(image, filter, DType::Float32);
    const std::vector<Tensor> direct = passes(image, filter, DType::Float64);
    for (std::size_t pass = 0; pass < results.size(); ++pass)
      EXPECT_TRUE(allclose(results[pass], direct[pass].to(DType::Float32))) << value << pass;
  }
}

TEST_F(KernelConv, EachActivationInTheEpilogueGivesWhatItsOpDoes) {
  const std::vector<std::pair<Activation, Tensor (*)(const Tensor&)>> activations{
      {Activation::ReLU, relu},           {Activation::ReLU6, relu6},
      {Activation::Hardswish, hardswish}, {Activation::Hardsigmoid, hardsigmoid},
      {Activation::SiLU, silu},           {Activation::Tanh, tanh}};
  for_all([&] {
    Problem problem = pick_problem();
    const auto [activation, op] = pick_from(activations);
    // Small integers make the sums exact, and put some of them on the kinks.
    const auto integers = [](const Shape& shape) {
      return randint(-2, 3, shape).to(DType::Float32);
    };
    const Tensor x = integers(problem.input).requires_grad_();
    const Tensor weight = integers(problem.weight);
    const Shape shape = conv2d(x, weight, problem.options).shape();
    if (pick_flag()) problem.options.bias = integers({shape[1]});
    if (pick_flag()) problem.options.residual = integers(shape);
    const Tensor expected = op(conv2d(x, weight, problem.options));
    problem.options.activation = activation;
    const Tensor y = conv2d(x, weight, problem.options);
    require_near(y, Array(expected), 0, 1e-5);
    require_near(grad(y.sum(), {x})[0], Array(grad(expected.sum(), {x})[0]), 0, 1e-3);
    const NoGrad no_grad;
    require_near(conv2d(x, weight, problem.options), Array(expected), 0, 1e-5);
  });
}

}  // namespace
}  // namespace wick
