// Classical models: the operators of ai.onnx.ml, which keep their weights in attribute lists.
#pragma once

#include "models/onnx/program.hpp"

namespace wick::onnx {

/// Binds each such node, checks its lists, and replaces them with the tensors that it runs on. It
/// also labels the columns of the outputs that come from a ZipMap.
void prepare_classical(Program& program);

}  // namespace wick::onnx
