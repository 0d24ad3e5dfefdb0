// Quantized weights
#pragma once

#include <wick/ops/product.hpp>
#include <wick/tensor.hpp>

namespace wick {

/// How a row of weights is stored, in blocks of small integers that share scales. The names and the
/// numbers are GGUF's. A block has 256 weights if the name ends in K, and otherwise 32.
enum class BlockFormat : std::uint8_t {
  Q4_0 = 2,
  Q4_1 = 3,
  Q5_0 = 6,
  Q5_1 = 7,
  Q8_0 = 8,
  Q4_K = 12,
  Q5_K = 13,
  Q6_K = 14,
  IQ4_NL = 20
};

/// Quantizes a matrix whose rows are whole blocks. The result is uint8 and [rows, bytes of a row],
/// with each 32 rows interleaved, so it can be split only at multiples of 32 rows.
WICK_OP(quantize_blocks, keep) Tensor quantize_blocks(const Tensor& weight, BlockFormat format);

/// The float32 matrix that the result of `quantize_blocks` stands for.
WICK_OP(dequantize_blocks, keep) Tensor dequantize_blocks(const Tensor& blocks, BlockFormat format);

/// Rearranges uint8 rows of blocks, as a GGUF file has them, into the order of `quantize_blocks`.
WICK_OP(interleave_blocks, keep) Tensor interleave_blocks(const Tensor& rows, BlockFormat format);

/// The inverse of `interleave_blocks`.
WICK_OP(deinterleave_blocks, keep)
Tensor deinterleave_blocks(const Tensor& blocks, BlockFormat format);

/// `linear` with a weight from `quantize_blocks`, in integer arithmetic. Unless `x` is float64,
/// each 32 of its features are first rounded to int8 with a scale, which the gradient ignores. A
/// row of the result has the same bits in any batch.
WICK_OP(linear_blocks, keep)
Tensor linear_blocks(const Tensor& x, const Tensor& blocks, BlockFormat format,
                     const LinearOptions& options = {});

/// `embedding` with a weight from `quantize_blocks`. The result is float32.
WICK_OP(embedding_blocks, keep)
Tensor embedding_blocks(const Tensor& indices, const Tensor& blocks, BlockFormat format);

}  // namespace wick
