// MatMulNBits and MatMulBnb4. As they stand, they dequantize their weights on each run. Fusion
// replaces them, and FusedBlockLinear then multiplies in integers.
#include "models/onnx/quantized/grouped_weights.hpp"

#include "models/onnx/operators/fused.hpp"
#include "ops/wide_blocks.hpp"

namespace wick::onnx {
namespace {

/// The values of bitsandbytes' codes, as fractions of a block's largest magnitude.
constexpr std::array<float, 16> kFp4Values{
    0.0F,  0.005208333333F,  0.66666667F,  1.0F,  0.33333333F,  0.5F,  0.16666667F,  0.25F,
    -0.0F, -0.005208333333F, -0.66666667F, -1.0F, -0.33333333F, -0.5F, -0.16666667F, -0.25F};
constexpr std::array<float, 16> kNf4Values{
    -1.0F,          -0.6961928010F, -0.5250730515F, -0.3949174881F,
    -0.2844413817F, -0.1847734302F, -0.0910500363F, 0.0F,
    0.0795802996F,  0.1609302014F,  0.2461123019F,  0.3379152417F,
    0.4407098293F,  0.5626170039F,  0.7229568362F,  1.0F};

int64_t size_in(const Call& c, const char* attribute) {
  return positive(c.attribute<int64_t>(attribute), attribute);
}

Tensor nbits_product(const Call& c) {
  const Tensor x = c[0];
  return linear(x, nbits_weight(c).floats().to(x.device(), x.dtype()), {c.optional(5)});
}

Tensor bitsandbytes_product(const Call& c) {
  const Tensor x = c[0];
  const Tensor weight = bitsandbytes_weight(c).to(x.device(), x.dtype());
  return linear(x, c.flag("transB", true) ? weight : weight.t());
}

Tensor fused_block_linear(const Call& c) {
  const Tensor x = on_cpu(c, kInput);
  const WideBlocks weight{c.given(kWeight), static_cast<std::uint8_t>(c.integer("format", 0))};
  const Tensor residual = on_cpu(c, kResidual);
  const Shape shape = joined({sizes_of(x, 0, x.dim() - 1), {weight.blocks.size(0)}});
  const bool fuses = can_fuse_residual(residual, shape, x.dtype());
  LinearOptions options{on_cpu(c, kBias)};
  if (fuses) options = {options.bias, residual, activation_of(c)};
  const Tensor y = wide_blocks_linear(x, weight, options).to(c[kInput].device());
  return fuses ? y : apply_epilogue(y, c);
}

}  // namespace

Tensor GroupedWeight::floats() const {
  return dequantized(levels, {scales, zero_points, 1, group_size});
}

GroupedWeight nbits_weight(const Call& c) {
  const int64_t rows = size_in(c, "N");
  const int64_t columns = size_in(c, "K");
  const int64_t group_size = size_in(c, "block_size");
  const int64_t groups = ceil_div(columns, group_size);
  const int64_t bits = c.integer("bits", 4);
  const auto unpacked = [&](std::size_t input, int64_t count) {
    return unpacked_levels(c.given(input).to(Device::cpu()).reshape({rows, -1}), bits)
        .narrow(1, 0, count);
  };
  const auto floats = [&](const Tensor& x) {
    return x.to(Device::cpu(), DType::Float32).reshape({rows, groups});
  };
  GroupedWeight weight{unpacked(1, columns), floats(c.given(2)), {}, group_size};
  if (!c.has(3)) {
    weight.zero_points = full_like(weight.scales, 1 << (bits - 1));
  } else {
    weight.zero_points = floats(is_integral(c.given(3)) ? unpacked(3, groups) : c.given(3));
  }
  if (!c.has(4)) return weight;
  const Tensor group_of = on_cpu(c, 4).narrow(0, 0, columns);
  return {weight.levels, weight.scales.index_select(1, group_of),
          weight.zero_points.index_select(1, group_of), 1};
}

Tensor bitsandbytes_weight(const Call& c) {
  const Shape shape{size_in(c, "N"), size_in(c, "K")};
  // Here the first of a byte's two codes is in its high bits.
  const Tensor codes = unpacked_levels(c.given(1).to(Device::cpu()).reshape({-1, 1}), 4).flip(1);
  const Tensor table =
      tensor(c.integer("quant_type", 0) == 0 ? kFp4Values : kNf4Values, {.device = Device::cpu()});
  const Tensor values = table.index_select(
      0, codes.flatten().narrow(0, 0, checked_mul(shape[0], shape[1])).to(DType::Int64));
  const Scaling by_block{c.given(2).to(Device::cpu()), {}, 0, size_in(c, "block_size")};
  return dequantized(values, by_block).view(shape);
}

Operators grouped_weight_operators() {
  return {
      {"com.microsoft.MatMulNBits", 6,
       "K N bits=2|4|8 block_size accuracy_level weight_prepacked=0", in_float32<nbits_product>},
      {"com.microsoft.MatMulBnb4", 3, "K N block_size quant_type=0|1 training_mode transB",
       bitsandbytes_product},
      {"FusedBlockLinear", kAnyNumber, "", fused_block_linear},
  };
}

}  // namespace wick::onnx
