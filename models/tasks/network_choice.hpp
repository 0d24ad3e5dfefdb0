// Decides whether a model runs as one of Wick's transformers or as an ONNX graph.
#pragma once

#include <optional>
#include <string>

#include "models/hub/model_folder.hpp"

namespace wick::models {

/// The path of the ONNX file that a task on text is to run, if any. That is the file that the name
/// gives, or else the model's default one if Wick cannot build the model from its other files.
std::optional<std::string> onnx_network_file(const ModelFolder& folder);

}  // namespace wick::models
