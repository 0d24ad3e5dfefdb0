// Builds the training job for a folder of images.
#include <wick/models/pretrained.hpp>
#include <wick/runtime.hpp>
#include <wick/text.hpp>
#include <wick/vision.hpp>

#include <algorithm>

#include "format.hpp"
#include "train/blank_pictures.hpp"
#include "train/job.hpp"
#include "train/picture_set.hpp"
#include "trained/picture_model.hpp"

namespace wick::cli {
namespace {

/// Picks the input size from a sample's median, because upscaling small images would only cost
/// time.
std::int64_t side_for(const PictureFiles& files, std::int64_t most) {
  constexpr std::size_t kSampledImages = 9;
  std::vector<std::int64_t> sides;
  for (std::size_t i = 0; i < kSampledImages; ++i) {
    const Tensor picture =
        vision::read_image(files.samples[i * files.samples.size() / kSampledImages].path);
    sides.push_back(std::max(picture.size(1), picture.size(2)));
  }
  std::ranges::sort(sides);
  return std::min((sides[kSampledImages / 2] + 31) / 32 * 32, most);
}

PictureModel from_scratch(const std::string& kind, const PictureFiles& files,
                          std::optional<std::int64_t> size) {
  PictureModel model{files.classes, {.mean = 0.5, .std = 0.25}, {}};
  if (kind == "cnn") {
    model.network = std::make_shared<nn::Sequential>(small_cnn(std::ssize(files.classes)));
  } else if (kind.starts_with("resnet")) {
    models::ResNetConfig config = models::ResNetConfig::named(kind);
    config.num_classes = std::ssize(files.classes);
    model.network = std::make_shared<models::ResNet>(config);
  } else {
    fail(ErrorKind::Value, R"(the model is "{}", but a folder of pictures takes cnn or a resnet)",
         kind);
  }
  const std::int64_t side = size ? *size : side_for(files, kind == "cnn" ? 64 : 128);
  model.preprocessing.resize_size = {side, side};
  return model;
}

/// Changes the input size, and keeps the ratio of the crop to the resized image.
void rescale(vision::Preprocessing& steps, std::int64_t size) {
  if (steps.crop_size.empty()) {
    steps.resize_size = {size, size};
    return;
  }
  for (std::int64_t& side : steps.resize_size) side = side * size / steps.crop_size[0];
  steps.crop_size = {size, size};
}

void check_is_resnet(const std::string& name) {
  const std::string kind = models::model_type(name);
  if (kind.find("resne") != std::string::npos) return;
  fail(ErrorKind::Value,
       R"({} is a "{}", but train fine-tunes only ResNets, such as timm/resnet18.a1_in1k)", name,
       kind);
}

PictureModel from_pretrained(const TrainSettings& settings, const PictureFiles& files) {
  const std::string& kind = settings.model;
  if (!kind.empty() && !kind.starts_with("resnet"))
    fail(ErrorKind::Value, R"(the model is "{}", but only a resnet can be pretrained)", kind);
  check_is_resnet(settings.pretrained);
  const auto network = std::make_shared<models::ResNet>(
      models::ResNet::from_pretrained(settings.pretrained, {.dtype = DType::Float32}));
  if (!kind.empty()) {
    models::ResNetConfig named = models::ResNetConfig::named(kind);
    named.num_classes = network->config().num_classes;
    named.num_channels = network->config().num_channels;
    if (named != network->config()) {
      fail(ErrorKind::Value, "{} is not a {}: leave out --model to take it as it is",
           settings.pretrained, kind);
    }
  }
  network->reset_classifier(std::ssize(files.classes));
  PictureModel model{files.classes, vision::Preprocessing::from_pretrained(settings.pretrained),
                     network};
  vision::Preprocessing& steps = model.preprocessing;
  if (settings.size || (steps.crop_size.empty() && steps.resize_size.size() != 2))
    rescale(steps, settings.size.value_or(224));
  return model;
}

/// The augmentation is mild. Flipping is opt-in, because classes may differ by left and right.
Transformed::Transform augmentation(const vision::Preprocessing& steps, bool flip) {
  const Ints size = steps.crop_size.empty() ? steps.resize_size : steps.crop_size;
  return [steps, size, flip](const Tensor& picture, const Generator& generator) {
    // If evaluation resizes the whole image to a square, training starts from that square too.
    const Tensor whole = steps.crop_size.empty() ? vision::resize(picture, size) : picture;
    Tensor x = vision::random_resized_crop(
        whole, size,
        {.scale = {0.6, 1}, .interpolation = steps.interpolation, .generator = generator});
    if (flip) x = vision::random_horizontal_flip(x, {.generator = generator});
    x = vision::convert_image_dtype(x);
    if (steps.mode != vision::ImageReadMode::RGBAlpha)
      x = vision::color_jitter(x, {.brightness = 0.1, .contrast = 0.1, .generator = generator});
    return vision::normalize(x, steps.mean, steps.std);
  };
}

Recipe picture_recipe(const PictureModel& model, std::int64_t pictures, bool pretrained) {
  // Batch norm needs dozens of steps to learn its running statistics, however few the images are.
  Recipe recipe{
      .batch_size = std::clamp<std::int64_t>(pictures / 10, 8, pictures < 10'000 ? 32 : 64),
      .rate = pretrained ? 1e-2 : 3e-3,
      .steps = pretrained ? 100 : 1000,
      .min_epochs = pretrained ? 3 : 10,
      .max_epochs = pretrained ? 10 : 40,
      .weight_decay = 0.05,
      .workers = (get_num_threads() + 1) / 2,
      .drop_last = true};
  if (!pretrained) return recipe;
  for (const auto& [name, parameter] : model.network->named_parameters()) {
    if (!name.starts_with("fc.")) recipe.pretrained.push_back(parameter);
  }
  return recipe;
}

}  // namespace

Job picture_job(const TrainSettings& settings, int format) {
  const PictureFiles files =
      list_pictures(settings.data, settings.test_share, settings.out, format == 1);
  const bool pretrained = !settings.pretrained.empty();
  std::string kind = settings.model;
  if (kind.empty()) kind = pretrained ? "resnet" : "cnn";
  PictureModel model =
      pretrained ? from_pretrained(settings, files) : from_scratch(kind, files, settings.size);
  model.format = format;
  const vision::Preprocessing& steps = model.preprocessing;

  PictureSet set(files.samples, model);
  std::vector<std::string> notes{
      text("There are {} classes: {}", files.classes.size(), quoted_names(files.classes))};
  std::ranges::copy(files.notes, std::back_inserter(notes));
  std::ranges::move(check_not_blank(files, set, model), std::back_inserter(notes));
  std::vector<std::filesystem::path> paths;
  for (const auto& sample : files.samples) paths.push_back(sample.path);

  const data::SharedDataset pictures = std::move(set);
  const data::SharedDataset plain = Transformed(
      pictures,
      [steps](const Tensor& picture, const Generator& /*generator*/) { return steps(picture); });
  const data::SharedDataset augmented =
      settings.augment ? Transformed(pictures, augmentation(steps, settings.flip)) : plain;
  const auto& [kept, held_out] = files.split;
  const std::vector<std::int64_t>& scored = held_out.empty() ? kept : held_out;
  const auto view_example = [=, root = settings.data](std::int64_t i) {
    return ExampleView{files.samples[scored[i]].path.lexically_relative(root).string(),
                       pictures->get(scored[i], Generator(0))[0]};
  };
  return {.model = kind,
          .network = model.network,
          .metadata = model.metadata(),
          .unit = "images",
          .training = data::Subset(augmented, kept),
          .scored = data::Subset(plain, scored),
          .held_out = !held_out.empty(),
          .recipe = picture_recipe(model, std::ssize(kept), pretrained),
          .classes = files.classes,
          .view_example = view_example,
          .notes = notes,
          .files = paths};
}

}  // namespace wick::cli
