// The passes for quantized models.
#pragma once

#include "models/onnx/program.hpp"

namespace wick::onnx {

/// Whether the graph has activations in integers, through which no gradient passes.
bool quantizes_activations(Program& program);
/// Whether an input of a node is a quantized weight, a scale or a zero point.
bool describes_quantization(const Node& node, std::size_t input);

/// Like `constant_at`, but undefined if the shape is far larger than the memory behind it, as after
/// a folded Expand. Work on such a constant at load time would not be bounded by the file's size.
Tensor bounded_constant(const Program& program, Id id);

/// Runs QuantizeLinear on the float weights that quantization-aware training leaves in a file.
void quantize_constants(Program& program);
/// Recognises the patterns of static and dynamic quantization, and puts them on integer kernels.
void fuse_integer_layers(Program& program);
/// Packs the quantized weights that multiply float activations into blocks.
void pack_grouped_weights(Program& program);
/// Dequantizes, once, the constants that no fusion has taken.
void dequantize_constants(Program& program);

}  // namespace wick::onnx
