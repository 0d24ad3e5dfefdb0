// ResNet, with basic or bottleneck residual blocks, and its ResNeXt and wide variants. A bottleneck
// strides in its 3 x 3 convolution, as in torchvision (ResNet v1.5).
#include <wick/models/resnet.hpp>

#include <wick/nn/copy.hpp>
#include <wick/nn/init.hpp>
#include <wick/ops/pooling.hpp>

#include <string>
#include <vector>

#include "models/hub/without_weights.hpp"
#include "models/vision/classifier_head.hpp"
#include "models/vision/network_limits.hpp"
#include "models/vision/picture_config.hpp"

namespace wick::models {
namespace {

using std::int64_t;

constexpr int64_t kBottleneckExpansion = 4;

/// Makes a convolution with He (Kaiming) normal initialization in place of the layer's default.
nn::Conv2d convolution(int64_t in, int64_t out, int64_t size, int64_t stride,
                       const DrawOptions& options, int64_t groups = 1) {
  nn::Conv2d conv = without_weights([&] {
    return nn::Conv2d(in, out, size,
                      {.stride = stride, .padding = size / 2, .groups = groups, .bias = false});
  });
  if (!nn::SkipInit::active()) {
    nn::init::kaiming_normal_(conv.weight, {.mode = nn::init::FanMode::FanOut,
                                            .nonlinearity = nn::init::Nonlinearity::ReLU,
                                            .generator = options.generator});
  }
  return conv;
}

/// A residual block: two or three convolutions with batch norm, added to a shortcut of the input.
class ResidualBlock : public nn::Layer {
 public:
  ResidualBlock(const ResNetConfig& config, int64_t in, int64_t out, int64_t stride,
                const DrawOptions& options) {
    if (config.bottleneck) {
      const int64_t middle =
          out / kBottleneckExpansion * config.width_per_group / 64 * config.groups;
      convs_.push_back(convolution(in, middle, 1, 1, options));
      convs_.push_back(convolution(middle, middle, 3, stride, options, config.groups));
      convs_.push_back(convolution(middle, out, 1, 1, options));
    } else {
      convs_.push_back(convolution(in, out, 3, stride, options));
      convs_.push_back(convolution(out, out, 3, 1, options));
    }
    for (const nn::Conv2d& conv : convs_) norms_.emplace_back(conv.weight.size(0));
    if (in != out || stride != 1)
      downsample_ = nn::Sequential{convolution(in, out, 1, stride, options), nn::BatchNorm2d(out)};
  }

  void members(nn::Members& member) override {
    for (std::size_t i = 0; i < convs_.size(); ++i) {
      member("conv" + std::to_string(i + 1), convs_[i]);
      member("bn" + std::to_string(i + 1), norms_[i]);
    }
    if (downsample_.size() > 0) member("downsample", downsample_);
  }

  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    Tensor y = x;
    for (std::size_t i = 0; i + 1 < convs_.size(); ++i)
      y = convs_[i].fused(y, norms_[i], Activation::ReLU);
    return convs_.back().fused(y, norms_.back(), Activation::ReLU, downsample_(x));
  }

 private:
  std::vector<nn::Conv2d> convs_;
  std::vector<nn::BatchNorm2d> norms_;
  nn::Sequential downsample_;
};

ResNetConfig checked(const ResNetConfig& config) {
  for (const int64_t blocks : config.layers)
    check_setting("ResNet", "each of layers", blocks, kMostPictureLayers);
  check_setting("ResNet", "num_classes", config.num_classes, kMostClasses, 0);
  check_setting("ResNet", "num_channels", config.num_channels, kMostPictureWidth);
  check_setting("ResNet", "width", config.width, kMostPictureWidth);
  check_setting("ResNet", "groups", config.groups, kMostPictureWidth);
  check_setting("ResNet", "width_per_group", config.width_per_group, kMostPictureWidth);
  if (!config.bottleneck && (config.groups != 1 || config.width_per_group != 64))
    fail(ErrorKind::Value, "ResNet: groups and width_per_group are only for bottlenecks");
  if (config.width * config.width_per_group < 64)
    fail(ErrorKind::Value, "ResNet: width times width_per_group must be at least 64");
  return config;
}

int64_t stage_width(const ResNetConfig& config, int stage) {
  return (config.width << stage) * (config.bottleneck ? kBottleneckExpansion : 1);
}

}  // namespace

ResNet::ResNet(const ResNetConfig& config, const DrawOptions& options)
    : config_(checked(config)),
      conv1_(convolution(config.num_channels, config.width, 7, 2, options)),
      bn1_(config.width) {
  nn::register_copy<ResNet>();
  nn::register_copy<ResidualBlock>();
  int64_t in = config.width;
  for (int stage = 0; stage < 4; ++stage) {
    for (int64_t block = 0; block < config.layers[stage]; ++block) {
      const int64_t out = stage_width(config, stage);
      stages_[stage].push_back(
          ResidualBlock(config, in, out, stage > 0 && block == 0 ? 2 : 1, options));
      in = out;
    }
  }
  reset_classifier(config.num_classes, options);
}

void ResNet::reset_classifier(int64_t num_classes, const DrawOptions& options) {
  fc_ = new_head(*this, conv1_.weight, stage_width(config_, 3), num_classes, options);
  config_.num_classes = num_classes;
}

void ResNet::members(nn::Members& member) {
  member("conv1", conv1_);
  member("bn1", bn1_);
  for (int stage = 0; stage < 4; ++stage)
    member("layer" + std::to_string(stage + 1), stages_[stage]);
  if (fc_) member("fc", *fc_);
}

Tensor ResNet::features(const Tensor& x) const {
  const nn::Running running(*this);
  if (x.dim() != 4 || x.size(1) != config_.num_channels)
    fail(ErrorKind::Shape, "ResNet takes [N, {}, H, W], not {}", config_.num_channels, x.shape());
  Tensor y = max_pool2d(conv1_.fused(x, bn1_, Activation::ReLU), 3, {.stride = 2, .padding = 1});
  for (const nn::Sequential& stage : stages_) y = stage(y);
  return y.mean({2, 3});
}

Tensor ResNet::forward(const Tensor& x) const { return fc_ ? (*fc_)(features(x)) : features(x); }

}  // namespace wick::models
