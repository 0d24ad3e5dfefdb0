#include <cmath>

#include "support/property.hpp"

namespace wick {
namespace {

class KernelQuantized : public KernelTest {
 protected:
  void SetUp() override {
    KernelTest::SetUp();
    if (!test_device().is_cpu()) GTEST_SKIP() << "only the CPU multiplies in integers";
  }
};

const std::vector<BlockFormat> kBlockFormats{
    BlockFormat::Q4_0, BlockFormat::Q4_1, BlockFormat::Q5_0, BlockFormat::Q5_1,  BlockFormat::Q8_0,
    BlockFormat::Q4_K, BlockFormat::Q5_K, BlockFormat::Q6_K, BlockFormat::IQ4_NL};

/// Rows in GGUF's order, with any bytes at all except in the float16 scales, which are finite.
Tensor random_block_rows(BlockFormat format, int64_t rows, int64_t blocks) {
  const Tensor bytes =
      randint(0, 256, {rows, blocks, block_info(format).bytes}, {.dtype = DType::UInt8});
  for (const int64_t high_byte : {1, 3, -1}) {
    const Tensor column = bytes.select(2, high_byte);
    column.copy_(bitwise_or(bitwise_and(column, 0x87), 0x20));
  }
  return bytes.flatten(1);
}

/// The activations as the product sees them: each 32 are whole steps of 1/127 of their largest.
Array rounded_by_block(const Tensor& x) {
  Array rounded(x);
  if (x.dtype() == DType::Float64) return rounded;
  for (int64_t row = 0; row < x.size(0); ++row) {
    for (int64_t first = 0; first < x.size(1); first += 32) {
      const std::span block(&rounded.values[row * x.size(1) + first],
                            std::min<int64_t>(32, x.size(1) - first));
      float largest = 0;
      for (const double each : block)
        largest = std::max(largest, std::abs(static_cast<float>(each)));
      for (double& each : block)
        each = std::nearbyint(static_cast<float>(each) * (127 / largest)) * double{largest} / 127;
    }
  }
  return rounded;
}

Array product_by_loop(const Array& xs, const Tensor& weight, const LinearOptions& options) {
  const Array weights(weight);
  const int64_t depth = xs.shape[1];
  Array expected({xs.shape[0], weight.size(0)});
  for (const Tensor& added : {options.bias, options.residual}) {
    const Array terms(added.defined() ? added : zeros({}));
    for_each_index(expected.shape, [&](const Shape& i) { expected.add(i, terms[i]); });
  }
  const double* rows = xs.values.data();
  const double* columns = weights.values.data();
  for (int64_t at = 0; at < expected.shape.numel(); ++at) {
    const double* row = rows + at / expected.shape[1] * depth;
    const double* column = columns + at % expected.shape[1] * depth;
    double sum = 0;
    double magnitude = 0;
    for (int64_t k = 0; k < depth; ++k) {
      sum += row[k] * column[k];
      magnitude += std::abs(row[k] * column[k]);
    }
    expected.values[at] += sum;
    expected.magnitudes[at] += magnitude;
    if (options.activation == Activation::ReLU)
      expected.values[at] = std::max(expected.values[at], 0.0);
  }
  return expected;
}

LinearOptions pick_epilogue(int64_t tokens, int64_t outputs, DType dtype) {
  LinearOptions options;
  if (pick_flag()) options.bias = draw({outputs}, dtype);
  if (pick_flag()) options.residual = draw({tokens, outputs}, dtype);
  if (pick_flag()) options.activation = Activation::ReLU;
  return options;
}

TEST_F(KernelQuantized, BlockProductsMatchALoop) {
  for_all([] {
    const BlockFormat format = pick_from(kBlockFormats);
    const auto [tokens, outputs] = pick_from<std::pair<int64_t, int64_t>>(
        {{pick(1, 9), pick_size(70)}, {pick(65, 70), pick(1, 5)}, {pick(1, 2), pick(257, 300)}});
    const Tensor blocks = interleave_blocks(random_block_rows(format, outputs, pick(1, 2)), format);
    const Tensor weight = dequantize_blocks(blocks, format);
    const Tensor x = draw({tokens, weight.size(1)}, pick_float_dtype());
    const LinearOptions options = pick_epilogue(tokens, outputs, x.dtype());
    require_near(linear_blocks(x, blocks, format, options),
                 product_by_loop(rounded_by_block(x), weight, options), 4);
  });
}

TEST_F(KernelQuantized, Int8ProductsMatchALoop) {
  for_all([] {
    const Shape sizes{pick_size(12), pick_size(70), pick_size(200)};
    const Tensor x = draw({sizes[0], sizes[2]}, pick_float_dtype());
    Tensor weight = randint(-128, 128, {sizes[1], sizes[2]}, {.dtype = DType::Int8});
    if (pick_flag()) weight = scrambled(weight);
    const Tensor scale = draw({sizes[1]}, x.dtype()) / 128;
    const LinearOptions options = pick_epilogue(sizes[0], sizes[1], x.dtype());
    const Tensor whole = weight * scale.to(DType::Float64).unsqueeze(1);
    // Each of an activation's two roundings leaves at most 1/254 of its block's largest.
    const double lost =
        x.dtype() == DType::Float64 ? 0 : x.abs().max().item<double>() / (254 * 254);
    require_near(linear_int8(x, weight, scale, options), product_by_loop(Array(x), whole, options),
                 4, lost * whole.abs().sum(1).max().item<double>());
  });
}

TEST_F(KernelQuantized, TheLargestLevelsDoNotOverflow) {
  for (const BlockFormat format : kBlockFormats) {
    for (const int byte : {0x80, 0xFF, 0x7F}) {
      const Tensor rows = full({32, block_info(format).bytes}, byte, {.dtype = DType::UInt8});
      for (const int64_t high_byte : {1, 3, -1}) rows.select(1, high_byte).fill_(0x20);
      const Tensor blocks = interleave_blocks(rows, format);
      const Tensor weight = dequantize_blocks(blocks, format).to(DType::Float64);
      const Tensor y = linear_blocks(-ones({weight.size(1)}), blocks, format);
      EXPECT_LE((y + weight.sum(1)).abs().max().item<double>(),
                1e-5 * weight[0].abs().sum().item<double>())
          << block_info(format).name << " " << byte;
    }
  }
}

TEST_F(KernelQuantized, ATokensResultHasTheSameBitsInAnyBatch) {
  for (const BlockFormat format : kBlockFormats) {
    const Tensor blocks = quantize_blocks(randn({300, 512}), format);
    // With two threads or fewer, a task takes whole tiles of the large batch.
    const Tensor x = randn({531, 512});
    const LinearOptions options{.bias = randn({300}), .activation = Activation::SiLU};
    const Tensor all = linear_blocks(x, blocks, format, options);
    for (const auto& [first, count] : {std::pair(0, 1), std::pair(530, 1), std::pair(41, 70)}) {
      EXPECT_EQ(bits_of(linear_blocks(x.narrow(0, first, count), blocks, format, options)),
                bits_of(all.narrow(0, first, count)));
    }
  }
}

TEST_F(KernelQuantized, OnlyTheTokenThatIsNotFiniteGivesNan) {
  const Tensor blocks = quantize_blocks(randn({3, 64}), BlockFormat::Q4_0);
  const Tensor x = zeros({4, 64});
  x[1][40].fill_(kInf);
  x[2][5].fill_(kNaN);
  x[3].fill_(1e-40);
  const Tensor y = linear_blocks(x, blocks, BlockFormat::Q4_0);
  EXPECT_THAT(isnan(y).sum(1), HasValues({0, 3, 3, 0}));
  EXPECT_THAT(y[0], HasValues({0, 0, 0}));
}

TEST_F(KernelQuantized, InterleavingKeepsEveryRow) {
  for_all([] {
    const BlockFormat format = pick_from(kBlockFormats);
    const Tensor rows = random_block_rows(format, pick_size(70), pick(1, 3));
    const Tensor blocks = interleave_blocks(rows, format);
    require(equal(deinterleave_blocks(blocks, format), rows), "the bytes come back");
    const int64_t row = pick(0, rows.size(0) - 1);
    const Tensor alone =
        dequantize_blocks(interleave_blocks(rows.narrow(0, row, 1), format), format);
    require(equal(embedding_blocks(tensor({row}), blocks, format), alone), "a row stands alone");
  });
}

TEST_F(KernelQuantized, EachFormatLosesWhatItsBitsAllow) {
  // The relative RMS errors of llama.cpp's own quantizers on normal weights, plus 2%.
  const std::array limits{0.0877, 0.0798, 0.0435, 0.0386, 0.00546, 0.0728, 0.0368, 0.0181, 0.0776};
  const Tensor weight = randn({64, 2048}) * 0.02;
  for (std::size_t i = 0; i < limits.size(); ++i) {
    const auto restored = [&](const Tensor& x) {
      return dequantize_blocks(quantize_blocks(x, kBlockFormats[i]), kBlockFormats[i]);
    };
    SCOPED_TRACE(block_info(kBlockFormats[i]).name);
    EXPECT_LT((restored(weight) - weight).square().mean().sqrt().item<double>() / 0.02, limits[i]);
    for (const double value : {0.0, 1e-30, 0.75, -3.0, 65504.0, -65504.0}) {
      const Tensor flat = full({1, 256}, value);
      EXPECT_LE((restored(flat) - flat).abs().max().item<double>(), std::abs(value) * 0.01 + 1e-29);
    }
  }
}

TEST_F(KernelQuantized, TheGradientIsThatOfTheDequantizedWeight) {
  // The weight is dequantized in two pieces.
  const Tensor blocks = quantize_blocks(randn({4200, 256}), BlockFormat::Q4_0);
  const Tensor x = randn({2, 3, 256}, {.requires_grad = true});
  const Tensor bias = randn({4200}, {.requires_grad = true});
  const Tensor pull = randn({2, 3, 4200});
  (linear_blocks(x, blocks, BlockFormat::Q4_0, {bias}) * pull).sum().backward();
  EXPECT_THAT(x.grad(), IsNear(matmul(pull, dequantize_blocks(blocks, BlockFormat::Q4_0)), 1e-3));
  EXPECT_THAT(bias.grad(), IsNear(pull.sum({0, 1})));
}

TEST_F(KernelQuantized, BadOperandsAreNamed) {
  const BlockFormat format = BlockFormat::Q4_K;
  const Tensor blocks = quantize_blocks(ones({2, 256}), format);
  EXPECT_FAILS(quantize_blocks(ones({2, 96}), format), Shape,
               "[rows, a multiple of 256], not [2, 96]");
  EXPECT_FAILS(dequantize_blocks(blocks, BlockFormat::Q6_K), Shape, "a multiple of 210");
  EXPECT_FAILS(dequantize_blocks(ones({2, 144}), format), DType, "the blocks must be uint8");
  EXPECT_FAILS(linear_blocks(ones({32}), blocks, format), Shape, "the weight [2, 256] takes 256");
  EXPECT_FAILS(embedding_blocks(tensor({2}), blocks, format), Index, "index 2 is out of range");
  EXPECT_EQ(linear_blocks(ones({0, 256}), blocks, format).shape(), (Shape{0, 2}));
  EXPECT_THAT(linear_blocks(ones({0}), blocks.narrow(1, 0, 0), format), HasValues({0, 0}));
}

}  // namespace
}  // namespace wick
