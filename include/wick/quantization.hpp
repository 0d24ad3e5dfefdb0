// The ways in which a module's weights can be quantized.
#pragma once

#include <wick/dtype.hpp>
#include <wick/ops/quantized.hpp>

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

namespace wick {

/// `DType::Int8`, or a block format.
using Quantization = std::variant<DType, BlockFormat>;

struct BlockInfo {
  /// In lower case, such as "q4_k".
  std::string_view name;
  /// The weights in one block, and its size.
  std::int64_t weights;
  std::int64_t bytes;
};

[[nodiscard]] WICK_API BlockInfo block_info(BlockFormat format);

/// The format of that name, which is in lower case.
[[nodiscard]] WICK_API std::optional<BlockFormat> block_format_named(std::string_view name);

/// The format for rows of `columns` weights: `wanted` if its blocks divide them, or else the one
/// that llama.cpp falls back to. There is none unless 32 divides them.
[[nodiscard]] WICK_API std::optional<BlockFormat> fitting_format(BlockFormat wanted,
                                                                 std::int64_t columns);

}  // namespace wick
