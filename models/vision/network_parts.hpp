// What ResNet and ViT share.
#pragma once

#include <wick/nn/linear.hpp>
#include <wick/ops/random.hpp>

#include <cstdint>
#include <optional>

#include "base/fail.hpp"
#include "models/vision/picture_config.hpp"

namespace wick::models {

/// Far above any published network, and low enough that no product of sizes overflows.
constexpr std::int64_t kMostPictureLayers = 1 << 10;
constexpr std::int64_t kMostPictureWidth = 1 << 16;

inline void check_setting(const char* network, const char* name, std::int64_t value,
                          std::int64_t most, std::int64_t least = 1) {
  if (value >= least && value <= most) return;
  fail(ErrorKind::Value, "{}: {} must be from {} to {}, not {}", network, name, least, most, value);
}

/// On the device and in the dtype of `like`, and in the mode of `owner`. 0 classes give none.
inline std::optional<nn::Linear> new_head(const nn::Module& owner, const Tensor& like,
                                          std::int64_t features, std::int64_t num_classes,
                                          const DrawOptions& options) {
  check_setting("reset_classifier", "num_classes", num_classes, kMostClasses, 0);
  if (num_classes == 0) return {};
  nn::Linear head(features, num_classes, {true, like.device(), like.dtype(), options.generator});
  head.train(owner.training());
  return head;
}

}  // namespace wick::models
