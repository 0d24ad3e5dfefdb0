// Parses an ONNX file into a program, with one node for each of the file's nodes.
#pragma once

#include "models/onnx/program.hpp"

namespace wick::onnx {

/// Every initializer starts as a constant. Unsupported features are recorded, and do not throw yet.
Program read_program(const std::filesystem::path& path, const LoadOptions& options);
Program read_program(std::span<const std::byte> bytes, const LoadOptions& options);

}  // namespace wick::onnx
