// The classification head of a ResNet: making a new one, and loading or dropping one.
#pragma once

#include <wick/models/pretrained.hpp>
#include <wick/nn/linear.hpp>
#include <wick/ops/random.hpp>

#include <cstdint>
#include <optional>

#include "models/vision/network_limits.hpp"
#include "models/vision/picture_config.hpp"

namespace wick::models {

/// Makes a linear head with the device and dtype of `like`, in the training mode of `owner`. With 0
/// classes there is none.
inline std::optional<nn::Linear> new_head(const nn::Module& owner, const Tensor& like,
                                          std::int64_t features, std::int64_t num_classes,
                                          const DrawOptions& options) {
  check_setting("reset_classifier", "num_classes", num_classes, kMostClasses, 0);
  if (num_classes == 0) return {};
  nn::Linear head(features, num_classes, {true, like.device(), like.dtype(), options.generator});
  head.train(owner.training());
  return head;
}

/// Assigns pretrained weights to `model` without copying, and puts it in eval mode. If the options
/// ask for it, the head is then dropped and the model is quantized.
template <class Network>
void load_classifier(Network& model, const StateDict& state, const PretrainedOptions& options) {
  model.load_state_dict(state, {.assign = true});
  if (options.encoder_only) model.reset_classifier(0);
  model.eval();
  if (options.quantize) model.quantize(*options.quantize);
}

}  // namespace wick::models
