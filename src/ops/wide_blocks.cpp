#include "ops/wide_blocks.hpp"

#include "base/for_models.hpp"
#include "kernel/block_types.hpp"
#include "ops/quantized.hpp"

namespace wick {
namespace {

/// The bytes of each float32, in a new last dimension.
Tensor float_bytes(const Tensor& floats) {
  const Shape shape{floats.size(0), floats.size(1), 4};
  return alias(clone(contiguous(floats)), {shape, contiguous_strides(shape)}, DType::UInt8);
}

}  // namespace

WICK_FOR_MODELS WideBlocks wide_blocks_of(const Tensor& levels, const Tensor& scales,
                                          const Tensor& zero_points, WideBlockOptions options) {
  const Op op("wide_blocks_of");
  const NoGrad no_grad;
  check_dtype(levels, DType::UInt8, "the levels");
  check_dtype(scales, DType::Float32, "the scales");
  check_dtype(zero_points, DType::Float32, "the zero points");
  check_shape(scales, {levels.size(0), levels.size(1) / kWideBlockWeights}, "the scales");
  const Tensor blocks = reshape(levels, {scales.size(0), scales.size(1), kWideBlockWeights});
  const bool is_affine = !options.has_4_bits || any(zero_points != 8).item<bool>();
  std::vector fields{float_bytes(scales)};
  if (options.has_4_bits) {
    if (is_affine) fields.push_back(float_bytes(-scales * zero_points));
    fields.push_back(add(narrow(blocks, 2, 0, 16), narrow(blocks, 2, 16, 16), {.alpha = 16}));
  } else {
    // These levels are stored as int8.
    fields.push_back(float_bytes(scales * (128 - zero_points)));
    fields.push_back(bitwise_xor(blocks, 128));
  }
  const Tensor rows = contiguous(flatten(cat(fields, 2), 1));
  WideBlocks weight{allocate_like(rows, DType::UInt8),
                    kernel::wide_block_code(options.has_4_bits ? 4 : 8, is_affine,
                                            options.rounds_to_int8 ? 1 : 2)};
  launch(kernel::Blocks{kernel::Blocks::Pass::Interleave, weight.format}, {weight.blocks}, {rows});
  return weight;
}

WICK_FOR_MODELS Tensor wide_blocks_linear(const Tensor& x, const WideBlocks& weight,
                                          const LinearOptions& options) {
  const Op op("linear_blocks");
  return linear_on_blocks(x, weight.blocks, kernel::block_type(weight.format), options);
}

}  // namespace wick
