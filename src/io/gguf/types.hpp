// The types of GGUF's tensors.
#pragma once

#include <wick/quantization.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wick::files {

/// A supported type has exactly one of `dtype`, `format` and `dequantize`.
struct GgufType {
  std::uint32_t id;
  std::string_view name;
  /// The weights in one block, and its size.
  std::int64_t weights;
  std::int64_t bytes;
  std::optional<DType> dtype = {};
  std::optional<BlockFormat> format = {};
  /// Writes the weights of one block.
  void (*dequantize)(const std::uint8_t* block, float* weights) = nullptr;
};

/// Returns nothing for a type that Wick cannot read.
std::optional<GgufType> find_gguf_type(std::uint32_t id);
/// The name of a type that Wick cannot read, or its number if it has no known name.
std::string unsupported_type_name(std::uint32_t id);

/// The type that stores a dtype or a block format. It is an error if there is none.
GgufType gguf_type_of(Quantization kind);

}  // namespace wick::files
