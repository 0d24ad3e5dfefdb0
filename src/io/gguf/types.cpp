#include "io/gguf/types.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "base/for_models.hpp"
#include "io/gguf/dequantizers.hpp"

namespace wick::files {
namespace {

using NumberedDType = std::pair<std::uint32_t, DType>;
using NumberedName = std::pair<std::uint32_t, std::string_view>;

constexpr auto kPlainTypes = std::to_array<NumberedDType>({{0, DType::Float32},
                                                           {1, DType::Float16},
                                                           {24, DType::Int8},
                                                           {25, DType::Int16},
                                                           {26, DType::Int32},
                                                           {27, DType::Int64},
                                                           {28, DType::Float64},
                                                           {30, DType::BFloat16}});

constexpr std::array kKernelFormats{BlockFormat::Q4_0, BlockFormat::Q4_1, BlockFormat::Q5_0,
                                    BlockFormat::Q5_1, BlockFormat::Q8_0, BlockFormat::Q4_K,
                                    BlockFormat::Q5_K, BlockFormat::Q6_K, BlockFormat::IQ4_NL};

constexpr auto kDequantizedTypes = std::to_array<GgufType>({
    {10, "q2_k", 256, 84, {}, {}, dequantize_q2_k},
    {11, "q3_k", 256, 110, {}, {}, dequantize_q3_k},
    {16, "iq2_xxs", 256, 66, {}, {}, dequantize_iq2_xxs},
    {17, "iq2_xs", 256, 74, {}, {}, dequantize_iq2_xs},
    {18, "iq3_xxs", 256, 98, {}, {}, dequantize_iq3_xxs},
    {19, "iq1_s", 256, 50, {}, {}, dequantize_iq1_s},
    {21, "iq3_s", 256, 110, {}, {}, dequantize_iq3_s},
    {22, "iq2_s", 256, 82, {}, {}, dequantize_iq2_s},
    {23, "iq4_xs", 256, 136, {}, {}, dequantize_iq4_xs},
    {29, "iq1_m", 256, 56, {}, {}, dequantize_iq1_m},
    {34, "tq1_0", 256, 54, {}, {}, dequantize_tq1_0},
    {35, "tq2_0", 256, 66, {}, {}, dequantize_tq2_0},
    {39, "mxfp4", 32, 17, {}, {}, dequantize_mxfp4},
    {40, "nvfp4", 64, 36, {}, {}, dequantize_nvfp4},
});

/// Most of these are only for activations, or have been withdrawn from the format.
constexpr auto kUnsupportedTypes = std::to_array<NumberedName>({{4, "q4_2"},
                                                                {5, "q4_3"},
                                                                {9, "q8_1"},
                                                                {15, "q8_k"},
                                                                {31, "q4_0_4_4"},
                                                                {32, "q4_0_4_8"},
                                                                {33, "q4_0_8_8"},
                                                                {41, "q1_0"}});

}  // namespace

WICK_FOR_MODELS GgufType gguf_type_of(Quantization kind) {
  if (const BlockFormat* format = std::get_if<BlockFormat>(&kind)) {
    const BlockInfo info = block_info(*format);
    return {static_cast<std::uint32_t>(*format), info.name, info.weights, info.bytes, {}, *format};
  }
  const DType dtype = std::get<DType>(kind);
  const auto* found = std::ranges::find(kPlainTypes, dtype, &NumberedDType::second);
  if (found == kPlainTypes.end()) fail(ErrorKind::DType, "GGUF has no type for {}", dtype);
  return {found->first, to_string(dtype), 1, element_size(dtype), dtype};
}

std::optional<GgufType> find_gguf_type(std::uint32_t id) {
  for (const auto& [number, dtype] : kPlainTypes) {
    if (number == id) return gguf_type_of(dtype);
  }
  for (const BlockFormat format : kKernelFormats) {
    if (static_cast<std::uint32_t>(format) == id) return gguf_type_of(format);
  }
  const auto* found = std::ranges::find(kDequantizedTypes, id, &GgufType::id);
  return found != kDequantizedTypes.end() ? std::optional(*found) : std::nullopt;
}

std::string unsupported_type_name(std::uint32_t id) {
  const auto* found = std::ranges::find(kUnsupportedTypes, id, &NumberedName::first);
  return found != kUnsupportedTypes.end() ? std::string(found->second) : text("number {}", id);
}

}  // namespace wick::files
