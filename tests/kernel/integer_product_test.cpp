#include <cmath>

#include "ops/affine.hpp"
#include "ops/wide_blocks.hpp"
#include "support/property.hpp"

namespace wick {
namespace {

class KernelIntegers : public KernelTest {
 protected:
  void SetUp() override {
    KernelTest::SetUp();
    if (!test_device().is_cpu()) GTEST_SKIP() << "only the CPU multiplies in integers";
  }
};

int64_t least_level(DType dtype) { return dtype == DType::Int8 ? -128 : 0; }

Tensor draw_levels(const Shape& shape, DType dtype) {
  const Tensor x = randint(least_level(dtype), least_level(dtype) + 256, shape, {.dtype = dtype});
  return pick_flag() ? scrambled(x) : x;
}

/// Its scale is a power of two, so that float32 arithmetic on it is exact, and has ties.
affine::Grid pick_grid(int least_exponent = -3) {
  const DType dtype = pick_flag() ? DType::Int8 : DType::UInt8;
  return {dtype, std::ldexp(1.0F, least_exponent + static_cast<int>(pick(0, 3))),
          static_cast<std::int32_t>(least_level(dtype) + pick(0, 255))};
}

affine::Levels pick_levels(const Shape& shape, int least_exponent = -3) {
  const affine::Grid grid = pick_grid(least_exponent);
  return {draw_levels(shape, grid.dtype), grid};
}

Tensor centred_levels(const Tensor& levels, const Operand& zero_point) {
  return sub(levels.to(DType::Float64), zero_point);
}

Tensor real_values(const affine::Levels& x) {
  return centred_levels(x.values, x.grid.zero_point) * x.grid.scale;
}

Tensor levels_near(const Tensor& x, affine::Grid grid) {
  const int64_t least = least_level(grid.dtype);
  return clamp(round(x / grid.scale) + grid.zero_point, least, least + 255).to(grid.dtype);
}

affine::Weights pick_weights(const Shape& shape, int64_t channels) {
  const DType dtype = pick_grid().dtype;
  affine::Weights weights{.values = draw_levels(shape, dtype), .are_stored = pick_flag()};
  weights.scales = exp2(randint(-2, 1, {pick_flag() ? channels : 1}).to(DType::Float32));
  weights.zero_points =
      pick_flag() ? draw_levels({pick_flag() ? channels : 1}, dtype) : zeros({1}, {dtype});
  return weights;
}

affine::Requantization pick_requantization(const Shape& shape, int least_exponent) {
  affine::Requantization then{pick_grid(least_exponent)};
  if (pick_flag()) then.addend = pick_levels(pick_flag() ? shape : Shape{1}, least_exponent);
  if (pick_flag()) then.lowest = 0;
  if (pick_flag()) then.highest = 20 * then.grid.scale;
  return then;
}

Tensor requantized_by_floats(const affine::Levels& x, const affine::Requantization& then) {
  const Tensor sum =
      real_values(x) + (then.addend.values.defined() ? real_values(then.addend) : zeros({}));
  return levels_near(clamp(sum, then.lowest, then.highest), then.grid);
}

/// Draws an epilogue, and checks the product against its exact sums. `by_channel` shapes a vector.
void require_product(const Tensor& sums, float input_scale, const affine::Weights& weights,
                     const Shape& by_channel,
                     const std::function<Tensor(const affine::ProductOptions&)>& product) {
  affine::ProductOptions options;
  Tensor expected = sums;
  if (pick_flag()) {
    options.bias = randint(-9999, 9999, by_channel, {.dtype = DType::Int32});
    expected = expected + options.bias;
  }
  Shape scales = by_channel;
  scales[0] = weights.scales.numel();
  const Tensor real = expected.to(DType::Float32) * weights.scales.view(scales) * input_scale;
  switch (pick(0, 2)) {
    case 0: expected = expected.to(DType::Int32); break;
    case 1:
      options.result.dtype = DType::Float32;
      options.residual = randn(pick_flag() ? sums.shape() : Shape{1});
      options.activation = Activation::ReLU;
      expected = relu(real + options.residual);
      break;
    default:
      options.result = pick_grid(6);
      expected = levels_near(real, options.result);
      if (pick_flag()) break;
      options.then = pick_requantization(sums.shape(), 6);
      expected = requantized_by_floats({expected, options.result}, *options.then);
  }
  // The third call reads the packed weights that the second one has cached.
  for (int call = 0; call < 3; ++call) {
    const Tensor y = product(options);
    require(y.dtype() == expected.dtype() && equal(y, expected), "the results are the same");
  }
}

TEST_F(KernelIntegers, ConversionsRoundToEvenAndSaturate) {
  for_all([] {
    const Shape shape{pick(0, 3), pick_size(70)};
    const affine::Levels x = pick_levels(shape);
    const Tensor floats = scrambled(randint(-999, 999, shape).to(DType::Float32) / 16);
    require(equal(affine::quantize(floats, x.grid), levels_near(floats, x.grid)), "quantize");
    require(equal(affine::dequantize(x), real_values(x)), "dequantize");
    const affine::Requantization then = pick_requantization(shape, -3);
    require(equal(affine::requantize(x, then), requantized_by_floats(x, then)), "requantize");
  });
  EXPECT_THAT(affine::quantize(tensor({kNaN, kInf, -kInf, 1e30}), {DType::Int8, 1, 3}),
              HasValues({-128, 127, -128, 127}));
}

TEST_F(KernelIntegers, MatrixProductsAreExact) {
  for_all([] {
    const auto rows = pick_from<int64_t>({pick(1, 14), pick(97, 200)});
    const int64_t columns = rows > 14 ? pick_size(40) : pick_from<int64_t>({pick_size(140), 530});
    const int64_t depth = pick(0, 9) == 0 ? 0 : pick_size(130);
    const affine::Levels a = pick_levels(pick_flag() ? Shape{2, rows, depth} : Shape{rows, depth});
    const affine::Weights b = pick_weights(
        pick(0, 3) == 0 ? Shape{2, 1, depth, columns} : Shape{depth, columns}, columns);
    const Tensor sums = matmul(centred_levels(a.values, a.grid.zero_point),
                               centred_levels(b.values, b.zero_points));
    require_product(sums, a.grid.scale, b, {columns}, [&](const affine::ProductOptions& options) {
      return affine::matmul(a, b, options);
    });
  });
}

TEST_F(KernelIntegers, ConvolutionsAreExact) {
  for_all([] {
    const bool is_depthwise = pick(0, 2) == 0;
    const int64_t groups = is_depthwise ? pick_size(50) : pick(1, 2);
    const int64_t inputs = is_depthwise ? 1 : pick_from<int64_t>({1, 3, 7, 8, 64});
    const int64_t outputs = groups * (is_depthwise ? 1 : pick_size(inputs > 8 ? 9 : 70));
    const Shape window = pick(0, 2) == 0 ? Shape{1, 1} : Shape{pick(1, 3), pick(1, 4)};
    const Shape stride{pick(1, 2), pick(1, 2)};
    const Shape dilation{pick(1, 2), pick(1, 2)};
    const Shape padding =
        pick_flag() ? Shape{0, 0, 0, 0} : Shape{pick(0, 2), pick(0, 2), pick(0, 2), pick(0, 2)};
    const affine::Levels x = pick_levels({pick(1, 2), groups * inputs, pick(5, 8), pick(7, 9)});
    const affine::Weights w = pick_weights({outputs, inputs, window[0], window[1]}, outputs);
    const Tensor sums = conv2d(pad(centred_levels(x.values, x.grid.zero_point), padding),
                               centred_levels(w.values, w.zero_points.reshape({-1, 1, 1, 1})),
                               {.stride = stride, .dilation = dilation, .groups = groups});
    const affine::Convolution convolution{
        stride, {padding[2], padding[0]}, dilation, {sums.size(2), sums.size(3)}, groups};
    require_product(sums, x.grid.scale, w, {outputs, 1, 1},
                    [&](const affine::ProductOptions& options) {
                      return affine::conv2d(x, w, convolution, options);
                    });
  });
}

TEST_F(KernelIntegers, BytesAreMaxPooledAsTheirNumbersAre) {
  for_all([] {
    const Tensor x =
        draw_levels({pick(1, 2), pick_size(40), pick(5, 7), pick(5, 7)}, pick_grid().dtype);
    const Shape window{pick(2, 3), pick(2, 3)};
    const MaxPoolOptions options{pick(1, 2), pick(0, 1), pick(1, 2), pick_flag()};
    const Tensor y = max_pool2d(x, window, options);
    require(y.dtype() == x.dtype() && equal(y, max_pool2d(x.to(DType::Float32), window, options)),
            "the maxima are the same");
  });
}

TEST_F(KernelIntegers, TheLargestLevelsDoNotSaturate) {
  const affine::Levels a{full({7, 4000}, 255, {DType::UInt8})};
  for (const int level : {-128, 127}) {
    const Tensor y = affine::matmul(a, {full({4000, 1}, level, {DType::Int8})}, {});
    EXPECT_THAT(y, HasValues(std::vector(7, 255.0 * 4000 * level)));
  }
}

TEST_F(KernelIntegers, WideBlocksKeepTheirFloat32Scales) {
  for_all([] {
    const Shape groups{pick_size(70), pick(1, 3)};
    const WideBlockOptions options{pick_flag(), pick_flag()};
    const int64_t count = options.has_4_bits ? 16 : 256;
    const Tensor levels = randint(0, count, {groups[0], groups[1], 32}, {.dtype = DType::UInt8});
    const Tensor scales = randn(groups) * 1e-6;
    const Tensor zero_points = pick_flag() ? rand(groups) * count : full(groups, 8.0);
    const Tensor weight =
        (centred_levels(levels, zero_points.unsqueeze(2)) * scales.unsqueeze(2)).flatten(1);
    // Whole numbers up to 127 survive one rounding to int8.
    Tensor x = randint(-127, 128, {pick(1, 9), groups[1], 32}).to(DType::Float32);
    x.select(2, 0).fill_(127);
    x = (options.rounds_to_int8 ? x : x + rand(x.shape()) - 0.5).flatten(1).requires_grad_();
    const Tensor y =
        wide_blocks_linear(x, wide_blocks_of(levels.flatten(1), scales, zero_points, options), {});
    const auto reach = (scales.abs().sum(1).max() * 32 * count).item<double>();
    require((y - linear(x.to(DType::Float64), weight)).abs().max().item<double>() <=
                reach * (options.rounds_to_int8 ? 1e-4 : 3e-3),
            "the product is right");
    y.sum().backward();
    require((x.grad()[0] - weight.sum(0)).abs().max().item<double>() <= 1e-6 * reach * groups[0],
            "the gradient is right");
  });
}

}  // namespace
}  // namespace wick
