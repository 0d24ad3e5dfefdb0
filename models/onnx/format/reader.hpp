// From an ONNX file to a program, node for node.
#pragma once

#include "models/onnx/program.hpp"

namespace wick::onnx {

/// Each stored tensor is a constant so far. What Wick lacks is noted, and is no error yet.
Program read_program(const std::filesystem::path& path, const LoadOptions& options);
Program read_program(std::span<const std::byte> bytes, const LoadOptions& options);

}  // namespace wick::onnx
