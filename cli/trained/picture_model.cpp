#include "trained/picture_model.hpp"

#include <wick/nn.hpp>
#include <wick/ops/creation.hpp>

#include <algorithm>
#include <utility>

#include "format.hpp"

namespace wick::cli {
namespace {

constexpr std::int64_t kMaxSide = 1 << 14;

template <class Numbers>
std::string spaced(const Numbers& numbers) {
  std::string list;
  for (const auto number : numbers) list += text("{}{}", list.empty() ? "" : " ", number);
  return list;
}

Ints stored_size(const StateDict& state, const std::string& key) {
  Ints size;
  const std::vector<std::int64_t> sides = stored_integers(state, key, 1, kMaxSide);
  if (sides.size() > 2) refuse_stored(state, key);
  for (const std::int64_t side : sides) size.push_back(side);
  return size;
}

vision::Preprocessing stored_preprocessing(const StateDict& state) {
  return {
      .mode = static_cast<vision::ImageReadMode>(stored_integer(state, "pictures.channels", 1, 4)),
      .resize_size = stored_size(state, "pictures.resize_size"),
      .interpolation =
          static_cast<Interpolation>(stored_integer(state, "pictures.interpolation", 0, 7)),
      .crop_size = stored_size(state, "pictures.crop_size"),
      .crop_rounds_down = stored_integer(state, "pictures.crop_rounds_down", 0, 1) == 1,
      .mean = stored_numbers(state, "pictures.mean"),
      .std = stored_numbers(state, "pictures.std")};
}

models::ResNetConfig stored_resnet(const StateDict& state, std::int64_t classes) {
  models::ResNetConfig config{
      .bottleneck = stored_integer(state, "resnet.bottleneck", 0, 1) == 1,
      .num_classes = classes,
      .num_channels = stored_integer(state, "pictures.channels", 1, 4),
      .width = stored_integer(state, "resnet.width", 1, 4096),
      .groups = stored_integer(state, "resnet.groups", 1, 4096),
      .width_per_group = stored_integer(state, "resnet.width_per_group", 1, 4096)};
  const auto layers = stored_integers(state, "resnet.layers", 1, std::ssize(state));
  if (layers.size() != config.layers.size()) refuse_stored(state, "resnet.layers");
  std::ranges::copy(layers, config.layers.begin());
  return config;
}

/// Porter-Duff "over" onto white. The input is uint8 with alpha last, and the result has no alpha.
Tensor composite_onto_white(const Tensor& picture) {
  const Tensor pixels = picture.permute({1, 2, 0}).contiguous();
  const std::int64_t colours = pixels.size(2) - 1;
  const Tensor flat =
      empty({pixels.size(0), pixels.size(1), colours}, {DType::UInt8, Device::cpu()});
  const auto* from = pixels.const_data_ptr<std::uint8_t>();
  auto* to = flat.data_ptr<std::uint8_t>();
  for (const auto* end = from + pixels.numel(); from != end; from += colours + 1) {
    const int alpha = from[colours];
    for (std::int64_t c = 0; c < colours; ++c)
      *to++ = (from[c] * alpha + 255 * (255 - alpha) + 127) / 255;
  }
  return flat.permute({2, 0, 1});
}

}  // namespace

nn::Sequential small_cnn(std::int64_t classes) {
  nn::Sequential network;
  std::int64_t channels = 3;
  for (const std::int64_t next : {32, 64, 128}) {
    network.push_back(
        nn::Conv2d(std::exchange(channels, next), next, 3, {.padding = 1, .bias = false}));
    network.push_back(nn::BatchNorm2d(next));
    network.push_back(nn::ReLU());
    network.push_back(nn::MaxPool2d(2));
  }
  network.push_back(nn::Conv2d(channels, channels, 3, {.padding = 1, .bias = false}));
  network.push_back(nn::BatchNorm2d(channels));
  network.push_back(nn::ReLU());
  // Global average pooling would discard position, which may be what tells the classes apart.
  network.push_back(nn::AdaptiveAvgPool2d(2));
  network.push_back(nn::Flatten());
  network.push_back(nn::Linear(channels * 2 * 2, classes));
  return network;
}

bool is_white(const Tensor& picture) {
  constexpr int kWhiteThreshold = 250;
  return picture.min().item<int>() >= kWhiteThreshold;
}

bool PictureModel::erases(const std::filesystem::path& file) const {
  if (!composites_onto_white()) return false;
  const Tensor rgba = vision::read_image(file, {vision::ImageReadMode::RGBAlpha});
  // A uniform image had no content to lose, and may belong to a class such as "empty".
  const bool varies = !rgba.amin({1, 2}).equal(rgba.amax({1, 2}));
  return varies && rgba[3].min().item<int>() < 255 && is_white(read(file));
}

bool PictureModel::composites_onto_white() const {
  return format >= 2 && (preprocessing.mode == vision::ImageReadMode::RGB ||
                         preprocessing.mode == vision::ImageReadMode::Gray);
}

Tensor PictureModel::read(const std::filesystem::path& file) const {
  if (!composites_onto_white()) return vision::read_image(file, {preprocessing.mode});
  const Tensor picture = vision::read_image(file, {vision::ImageReadMode::Unchanged});
  const bool has_alpha = picture.size(0) % 2 == 0;
  const Tensor opaque = vision::convert_image_mode(
      has_alpha ? composite_onto_white(picture) : picture, preprocessing.mode);
  // These are the strides that `read_image` gives, on which the order of a kernel's sums may
  // depend.
  return opaque.permute({1, 2, 0}).contiguous().permute({2, 0, 1});
}

Metadata PictureModel::metadata() const {
  Metadata metadata{
      {"pictures.version", std::to_string(format)},
      {"pictures.classes", std::to_string(classes.size())},
      {"pictures.channels", std::to_string(static_cast<int>(preprocessing.mode))},
      {"pictures.resize_size", spaced(preprocessing.resize_size)},
      {"pictures.interpolation", std::to_string(static_cast<int>(preprocessing.interpolation))},
      {"pictures.crop_size", spaced(preprocessing.crop_size)},
      {"pictures.crop_rounds_down", text("{:d}", preprocessing.crop_rounds_down)},
      {"pictures.mean", spaced(preprocessing.mean)},
      {"pictures.std", spaced(preprocessing.std)}};
  store_classes(classes, metadata);
  if (const auto* resnet = dynamic_cast<const models::ResNet*>(network.get())) {
    const models::ResNetConfig& config = resnet->config();
    metadata["resnet.layers"] = spaced(config.layers);
    metadata["resnet.bottleneck"] = text("{:d}", config.bottleneck);
    metadata["resnet.width"] = std::to_string(config.width);
    metadata["resnet.groups"] = std::to_string(config.groups);
    metadata["resnet.width_per_group"] = std::to_string(config.width_per_group);
  }
  return metadata;
}

PictureModel PictureModel::load(const StateDict& state) {
  const std::int64_t format = stored_integer(state, "pictures.version", 1, kFormatOfNewRuns);
  PictureModel model{{}, stored_preprocessing(state), {}, static_cast<int>(format)};
  const std::int64_t classes =
      stored_integer(state, "pictures.classes", 2, std::ssize(state.metadata));
  for (std::int64_t i = 0; i < classes; ++i)
    model.classes.push_back(stored_text(state, class_key(i)));
  const nn::SkipInit skip_init;
  if (stored_text(state, "model") == "cnn") {
    model.network = std::make_shared<nn::Sequential>(small_cnn(classes));
  } else {
    model.network = std::make_shared<models::ResNet>(stored_resnet(state, classes));
  }
  model.network->load_state_dict(state, {.assign = true});
  return model;
}

}  // namespace wick::cli
