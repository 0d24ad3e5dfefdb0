// Quantized weights: their conversions, and the products and look-ups that read them.
#include "ops/quantized.hpp"

#include <wick/quantization.hpp>

#include "kernel/block_types.hpp"
#include "ops/activation.hpp"
#include "ops/positions.hpp"
#include "ops/product.hpp"

namespace wick {
namespace {

using BlocksPass = kernel::Blocks::Pass;

const kernel::BlockType& type_of(BlockFormat format) {
  const auto code = static_cast<std::uint8_t>(format);
  if (code >= kernel::kFirstWideBlockCode)
    fail(ErrorKind::Value, "no block format has the number {}", int{code});
  return kernel::block_type(code);
}

void check_holds_blocks(Device device) {
  if (!device.is_cpu())
    fail(ErrorKind::Device, "block formats work only on the CPU, not on {}", device);
}

/// Checks a matrix of blocks, and returns the shape of the weight that it stands for.
Shape shape_of_blocks(const Tensor& blocks, const kernel::BlockType& info) {
  check_dtype(blocks, DType::UInt8, "the blocks");
  check_holds_blocks(blocks.device());
  if (blocks.dim() != 2 || blocks.size(1) % info.bytes != 0) {
    fail(ErrorKind::Shape, "blocks of {} must be [rows, a multiple of {}], not {}", info.name,
         info.bytes, blocks.shape());
  }
  return {blocks.size(0), blocks.size(1) / info.bytes * info.weights};
}

/// The rows in a piece of a matrix. They are whole panels, and take about 4 MB as floats.
int64_t panel_rows_per_piece(int64_t columns) {
  return round_up(ceil_div(int64_t{1} << 20, std::max<int64_t>(columns, 1)), kernel::kPanelRows);
}

Tensor piece_of(const Tensor& x, int64_t dim, int64_t first, int64_t rows) {
  return narrow(x, dim, first, std::min(rows, x.size(dim) - first));
}

Tensor rearranged(const Tensor& blocks, BlockFormat format, BlocksPass pass) {
  shape_of_blocks(blocks, type_of(format));
  Tensor y = allocate(blocks.shape(), DType::UInt8, blocks.device());
  launch(kernel::Blocks{pass, type_of(format).code}, {y}, {contiguous(blocks)});
  return y;
}

Tensor floats_of_blocks(const Tensor& blocks, const kernel::BlockType& type) {
  Tensor y = allocate(shape_of_blocks(blocks, type), DType::Float32, blocks.device());
  launch(kernel::Blocks{BlocksPass::Dequantize, type.code}, {y}, {contiguous(blocks)});
  return y;
}

/// A matrix of blocks, or without a format, one of int8 with a scale for each row.
struct QuantizedMatrix {
  [[nodiscard]] Tensor dequantized(DType dtype) const {
    return format != nullptr ? to(floats_of_blocks(values, *format), dtype)
                             : values * unsqueeze(scale, 1);
  }
  [[nodiscard]] QuantizedMatrix piece(int64_t first, int64_t rows) const {
    return {piece_of(values, 0, first, rows),
            format != nullptr ? scale : piece_of(scale, 0, first, rows), format};
  }

  Tensor values;
  Tensor scale;
  const kernel::BlockType* format;
};

Tensor linear_in_floats(const Tensor& x, const QuantizedMatrix& weight,
                        const LinearOptions& options) {
  const Override no_autocast(thread_state().autocast, {});
  return linear(x, weight.dequantized(x.dtype()), options);
}

Tensor unrecorded_product(const Tensor& x, const QuantizedMatrix& weight,
                          const LinearOptions& options) {
  const NoGrad no_grad;
  if (!x.device().is_cpu() || x.dtype() == DType::Float64)
    return linear_in_floats(x, weight, options);
  kernel::QuantizedGemm gemm{{}, epilogue_of(options.activation)};
  if (weight.format != nullptr) gemm.format = weight.format->code;
  const auto floats = [](const Tensor& each) {
    return each.defined() ? packed(widened(each)) : each;
  };
  const Tensor y =
      allocate(with_sizes(leading(x, 1), {weight.values.size(0)}), DType::Float32, x.device());
  launch(gemm, {as_rows(y)},
         {as_rows(floats(x)), contiguous(weight.values), floats(options.bias),
          floats(options.residual), floats(weight.scale)});
  return to(y, x.dtype());
}

/// Computes `matmul(grad, weight)` a piece at a time, so that no float copy of the weight is made.
Tensor times_dequantized(const Tensor& grad, const QuantizedMatrix& weight) {
  const int64_t rows = panel_rows_per_piece(weight.values.size(1));
  const Tensor wide = widened(grad);
  Tensor sum;
  for (int64_t first = 0; first == 0 || first < grad.size(-1); first += rows) {
    const Tensor matrix = to(weight.piece(first, rows).dequantized(wide.dtype()), wide.dtype());
    sum = linear(piece_of(wide, -1, first, rows), t(matrix), {.residual = sum});
  }
  return sum;
}

Tensor quantized_linear(const Tensor& x, const QuantizedMatrix& weight,
                        const LinearOptions& options) {
  const auto& [bias, residual, activation] = options;
  if (is_recorded({weight.scale})) return linear_in_floats(x, weight, options);
  if (bias.defined() && bias.shape() != Shape{weight.values.size(0)})
    return activate(kNoTensor, quantized_linear(x, weight, {.residual = residual}) + bias,
                    activation);
  if (!can_fuse(activation, is_recorded({x, bias, residual})))
    return activate(kNoTensor, quantized_linear(x, weight, {bias, residual}), activation);

  Tensor y = unrecorded_product(x, weight, options);
  record(y, {x, bias, residual},
         save(for_gradient_of(x, weight.values), for_gradient_of(x, weight.scale),
              activation != Activation::None ? y : kNoTensor),
         [applied = activation, format = weight.format](const Tensor& grad, const Needs& needs,
                                                        const Tensor& values, const Tensor& scale,
                                                        const Tensor& y) {
           const Tensor inner = incoming_gradient(grad, y, applied);
           if (!needs[0]) return Gradients{{}, inner, inner};
           const QuantizedMatrix matrix{values, scale, format};
           return Gradients{times_dequantized(inner, matrix), inner, inner};
         });
  return y;
}

}  // namespace

BlockInfo block_info(BlockFormat format) {
  const kernel::BlockType& type = type_of(format);
  return {type.name, type.weights, type.bytes};
}

std::optional<BlockFormat> block_format_named(std::string_view name) {
  for (const kernel::BlockType& type : kernel::block_types()) {
    if (type.name == name) return static_cast<BlockFormat>(type.code);
  }
  return {};
}

std::optional<BlockFormat> fitting_format(BlockFormat wanted, int64_t columns) {
  using enum BlockFormat;
  if (columns % block_info(wanted).weights == 0) return wanted;
  if (columns % 32 != 0) return {};
  if (wanted == Q4_K) return Q5_0;
  return wanted == Q5_K ? Q5_1 : Q8_0;
}

void check_quantizable(const Tensor& weight, std::string_view name) {
  if (!is_floating_point(weight.dtype()))
    fail(ErrorKind::DType, "{} must be floating, not {}", name, weight.dtype());
  check_holds_blocks(weight.device());
  if (weight.numel() == 0) return;
  const NoGrad no_grad;
  constexpr double kLargestFloat16 = 65504;
  const auto largest = maximum(max(weight), -min(weight)).item<double>();
  if (!(largest <= kLargestFloat16)) {
    fail(ErrorKind::Value, "{} has a value of magnitude {}, but a block can hold at most {}", name,
         largest, kLargestFloat16);
  }
}

Tensor quantize_blocks(const Tensor& weight, BlockFormat format) {
  const Op op("quantize_blocks");
  const BlockInfo info = block_info(format);
  if (weight.dim() != 2 || weight.size(1) % info.weights != 0) {
    fail(ErrorKind::Shape, "for {}, the weight must be [rows, a multiple of {}], not {}", info.name,
         info.weights, weight.shape());
  }
  check_quantizable(weight, "the weight");
  const NoGrad no_grad;
  Tensor blocks = allocate({weight.size(0), weight.size(1) / info.weights * info.bytes},
                           DType::UInt8, weight.device());
  const int64_t rows = panel_rows_per_piece(weight.size(1));
  for (int64_t first = 0; first < weight.size(0); first += rows) {
    launch(kernel::Blocks{BlocksPass::Quantize, type_of(format).code},
           {piece_of(blocks, 0, first, rows)},
           {contiguous(to(piece_of(weight, 0, first, rows), DType::Float32))});
  }
  return blocks;
}

Tensor dequantize_blocks(const Tensor& blocks, BlockFormat format) {
  const Op op("dequantize_blocks");
  return floats_of_blocks(blocks, type_of(format));
}

Tensor interleave_blocks(const Tensor& rows, BlockFormat format) {
  const Op op("interleave_blocks");
  return rearranged(rows, format, BlocksPass::Interleave);
}

Tensor deinterleave_blocks(const Tensor& blocks, BlockFormat format) {
  const Op op("deinterleave_blocks");
  return rearranged(blocks, format, BlocksPass::Deinterleave);
}

Tensor embedding_blocks(const Tensor& indices, const Tensor& blocks, BlockFormat format) {
  const Op op("embedding_blocks");
  const int64_t width = shape_of_blocks(blocks, type_of(format))[1];
  Tensor y = allocate(with_sizes(indices.shape(), {width}), DType::Float32, blocks.device());
  launch(kernel::Blocks{BlocksPass::Dequantize, type_of(format).code}, {as_rows(y)},
         {contiguous(blocks), contiguous(as_index(indices))});
  return y;
}

Tensor linear_blocks(const Tensor& x, const Tensor& blocks, BlockFormat format,
                     const LinearOptions& options) {
  const Op op("linear_blocks");
  return linear_on_blocks(x, blocks, type_of(format), options);
}

Tensor linear_on_blocks(const Tensor& x, const Tensor& blocks, const kernel::BlockType& format,
                        const LinearOptions& options) {
  check_floating(x, "the input");
  // Under autocast, the input may be narrower than the layer's other operands.
  const auto like_input = [&](const OptionalTensor& each) {
    return each.defined() && is_floating_point(each.dtype()) ? to(each, x.dtype()) : each;
  };
  const LinearOptions cast{like_input(options.bias), like_input(options.residual),
                           options.activation};
  check_linear(x, shape_of_blocks(blocks, format), x.dtype(), cast);
  return quantized_linear(x, {blocks, kNoTensor, &format}, cast);
}

Tensor linear_int8(const Tensor& x, const Tensor& weight, const Tensor& scale,
                   const LinearOptions& options) {
  const Op op("linear_int8");
  check_dtype(weight, DType::Int8, "the weight");
  if (weight.dim() != 2)
    fail(ErrorKind::Shape, "the weight must be [out, in], not {}", weight.shape());
  check_floating(scale, "the scale");
  check_shape(scale, {weight.size(0)}, "the scale");
  check_linear(x, weight.shape(), scale.dtype(), options);
  return quantized_linear(x, {weight, scale, nullptr}, options);
}

}  // namespace wick
