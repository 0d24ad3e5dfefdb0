#pragma once

#include <string_view>

#include "models/hub/model_folder.hpp"

namespace wick::models {

/// The settings of a model's "image_processor" or "feature_extractor". transformers 5 saves them
/// under that key in processor_config.json, where earlier versions gave them a file of their own.
inline Json processor_config(const ModelFolder& folder, std::string_view part) {
  const Json whole = folder.optional_json("processor_config.json");
  return whole.contains(part) ? whole[part] : folder.json("preprocessor_config.json");
}

}  // namespace wick::models
