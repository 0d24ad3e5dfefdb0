// What the config.json of any network for pictures says, in timm's form or in transformers'.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/hub/families.hpp"
#include "models/hub/json.hpp"

namespace wick::models {

constexpr std::int64_t kMostClasses = 1 << 24;

enum class PictureFamily : std::uint8_t { ResNet, ViT };

/// Rejects any other family. Every timm model counts as a ResNet here, and its architecture is
/// checked later.
PictureFamily picture_family(const Json& config);

/// `pretrained_cfg`, whose members older files have at the top.
Json timm_settings(const Json& config);
/// Channels, height and width.
std::vector<Json> timm_input_size(const Json& config);

/// 0 for a network without a head.
std::int64_t class_count(const Json& config);
/// A class that has no label gets its number.
std::vector<std::string> class_labels(const Json& config);

}  // namespace wick::models
