// Parses an ONNX file into a program, with one node for each of the file's nodes, once its
// functions are inlined.
#pragma once

#include "models/onnx/format/model_file.hpp"
#include "models/onnx/program.hpp"

namespace wick::onnx {

/// Before this version of the format, each initializer had to be listed as an input too, so being
/// listed did not make it a default.
constexpr int64_t kFirstIrWithDefaults = 4;

/// Every initializer starts as a constant. Unsupported features are recorded, and do not throw yet.
Program read_program(const ModelFile& file, const LoadOptions& options);

}  // namespace wick::onnx
