#pragma once

#include "models/onnx/program.hpp"

namespace wick::onnx {

/// Writes a copy of the program's files, with its current weights. See `Model::save`.
void write_copy(const Program& program, const std::filesystem::path& path);

}  // namespace wick::onnx
