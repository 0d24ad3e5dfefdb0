// What the config.json of a ResNet says, in timm's form or in transformers'.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/families/families.hpp"
#include "models/families/labels.hpp"

namespace wick::models {

/// `pretrained_cfg`, whose members older files have at the top.
Json timm_settings(const Json& config);
/// Channels, height and width.
std::vector<Json> timm_input_size(const Json& config);

/// 0 for a network without a head.
std::int64_t class_count(const Json& config);
/// A class that has no label gets its number.
std::vector<std::string> class_labels(const Json& config);

}  // namespace wick::models
