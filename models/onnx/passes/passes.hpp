// The graph passes that run at load time, in their order.
#pragma once

#include "models/onnx/program.hpp"

namespace wick::onnx {

/// Tells the parameters and the buffers from the other stored tensors.
void find_weights(Program& program);

/// Makes a true atan2 of the nodes that take a spectrum's phase. It decides between NaN and the
/// right value, so it runs whether or not the model is optimized.
void repair_phases(Program& program);

/// Runs the passes from `fold_constants` to `remove_unused`, and those of quantized/passes.hpp.
/// None changes or folds a parameter, so the model can still be trained, and its weights replaced.
void optimize(Program& program);

void fold_constants(Program& program);
/// Fuses the activations, layer norms and shape computations that exporters decompose into small
/// nodes.
void fuse_decomposed_ops(Program& program);
void fuse_attention(Program& program);
/// Moves biases, batch norms, residuals and activations into the layer before them.
void fuse_epilogues(Program& program);
void remove_unused(Program& program);

/// Frees each value after its last use.
void plan_lifetimes(Program& program);

}  // namespace wick::onnx
