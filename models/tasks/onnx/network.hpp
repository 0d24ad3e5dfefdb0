#pragma once

#include <wick/models/tokenizer.hpp>

#include <memory>
#include <string>

#include "models/hub/model_folder.hpp"
#include "models/serving/text_network.hpp"
#include "models/tasks/onnx/outputs.hpp"

namespace wick::models {

/// Loads an ONNX file as a task's network. `file` is a path in the source of `folder`, which may
/// have the model's config.json. It runs the graph on a few short rows, to learn how to use it.
std::shared_ptr<TextNetwork> load_onnx_network(const std::string& file, const ModelFolder& folder,
                                               const Tokenizer& tokenizer,
                                               const PretrainedOptions& options,
                                               const GraphUse& use);

}  // namespace wick::models
