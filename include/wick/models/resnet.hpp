#pragma once

#include <wick/models/pretrained.hpp>
#include <wick/nn/convolution.hpp>
#include <wick/nn/linear.hpp>
#include <wick/nn/normalization.hpp>
#include <wick/nn/sequential.hpp>
#include <wick/ops/random.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace wick::models {

/// The defaults are ResNet-18's.
struct WICK_API ResNetConfig {
  /// The config for one of timm's and torchvision's names, such as "resnet50" or "resnext50_32x4d".
  [[nodiscard]] static ResNetConfig named(std::string_view architecture);

  /// The number of residual blocks in each stage.
  std::array<std::int64_t, 4> layers = {2, 2, 2, 2};
  /// Chooses bottleneck blocks of three convolutions over basic blocks of two.
  bool bottleneck = false;
  /// With 0 there is no head, and `forward` gives the features.
  std::int64_t num_classes = 1000;
  std::int64_t num_channels = 3;
  /// The first convolution's channels. Each stage after the first doubles them.
  std::int64_t width = 64;
  /// The groups of a bottleneck's 3 x 3 convolution, and the channels in each group. The channels
  /// are those of the first stage at a `width` of 64, and scale with the stage's width.
  std::int64_t groups = 1;
  std::int64_t width_per_group = 64;

  friend bool operator==(const ResNetConfig&, const ResNetConfig&) = default;
};

/// A residual network, which maps pictures [N, C, H, W] to logits. Its parameters have timm's and
/// torchvision's names.
class WICK_API ResNet : public nn::Layer {
 public:
  explicit ResNet(const ResNetConfig& config = {}, const DrawOptions& options = {});
  /// Loads a checkpoint of timm or transformers, in eval mode. `name` is as for `find_model`.
  [[nodiscard]] static ResNet from_pretrained(std::string_view name,
                                              const PretrainedOptions& options = {});

  [[nodiscard]] const ResNetConfig& config() const { return config_; }
  /// Replaces the classification head with a new one. Make the optimizer afterwards.
  void reset_classifier(std::int64_t num_classes, const DrawOptions& options = {});

  void members(nn::Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& x) const override;
  /// The pooled features that the head takes: one vector for each picture.
  [[nodiscard]] Tensor features(const Tensor& x) const;

 private:
  ResNetConfig config_;
  nn::Conv2d conv1_;
  nn::BatchNorm2d bn1_;
  std::array<nn::Sequential, 4> stages_;
  std::optional<nn::Linear> fc_;
};

}  // namespace wick::models
