// `wick run`, and `wick inspect` for a model.
#pragma once

#include <wick/device.hpp>

#include <string>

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

}  // namespace wick::cli
