// `wick run`, and `wick inspect` and `wick convert` for an ONNX model.
#pragma once

#include <wick/device.hpp>

#include <string>

#include "tensor_files.hpp"

namespace wick::cli {

struct RunSettings {
  std::string model;
  std::string in;
  std::string out;
  std::string weights;
  Device device;
};

/// Decides by the extension, or else by the first bytes.
bool is_onnx(const std::string& path);

void inspect_onnx(const std::string& path, bool json);
void run_onnx(const RunSettings& settings);
/// Writes a copy of a model, with the weights from a file of tensors, if one is named.
void convert_onnx(const ConvertSettings& settings, const std::string& weights);
/// Writes a model's parameters and buffers to a file of tensors.
void extract_onnx_weights(const ConvertSettings& settings);

}  // namespace wick::cli
