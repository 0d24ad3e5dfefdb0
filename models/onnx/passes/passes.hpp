// The work at load time, in its order.
#pragma once

#include "models/onnx/program.hpp"

namespace wick::onnx {

/// Tells the parameters and the buffers from the other stored tensors.
void find_weights(Program& program);

/// All of the following but the last. No pass changes a parameter or computes from one, so that
/// the model can still be trained, and its weights replaced.
void optimize(Program& program);

void fold_constants(Program& program);
/// Activations, layer norms and sizes that exporters spell out in small nodes.
void fuse_decomposed_ops(Program& program);
void fuse_attention(Program& program);
/// Moves biases, batch norms, residuals and activations into the layer before them.
void fuse_epilogues(Program& program);
void remove_unused(Program& program);

/// Frees each value after its last use.
void plan_lifetimes(Program& program);

}  // namespace wick::onnx
