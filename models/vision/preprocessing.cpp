#include <wick/vision/preprocessing.hpp>

#include <wick/vision/transforms.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/fail.hpp"
#include "models/hub/processor_config.hpp"
#include "models/vision/image.hpp"
#include "models/vision/picture_config.hpp"

namespace wick::vision {
namespace {

using models::Json;

constexpr int64_t kLongestSide = 1 << 14;

Floats numbers_of(const Json& json, const Floats& otherwise, ImageReadMode mode) {
  Floats numbers = json.is_null() ? otherwise : Floats();
  if (json.is_number()) return json.number();
  for (const Json& item : json.items()) numbers.push_back(item.number());
  const auto channels = static_cast<std::size_t>(mode);
  if (numbers.size() != 1 && numbers.size() != channels)
    json.refuse(text("but it must have a number for each of {} channels", channels));
  return numbers;
}

ImageReadMode mode_of(const Json& channels) {
  channels.allow_only({"1", "3", "4"});
  return static_cast<ImageReadMode>(channels.integer(3));
}

/// The size to resize to, so that a crop of `side` is the fraction `crop_pct` of it.
int64_t before_crop(int64_t side, const Json& crop_pct) {
  const double share = crop_pct.number(0.875);
  if (!(share >= 0.1 && share <= 10)) crop_pct.refuse("but it must be from 0.1 to 10");
  return static_cast<int64_t>(static_cast<double>(side) / share);
}

Preprocessing preprocessing_of_timm(const Json& config) {
  const std::vector<Json> input = models::timm_input_size(config);
  const Json settings = models::timm_settings(config);
  Preprocessing steps{.mode = mode_of(input[0])};
  steps.crop_size = {input[1].count(kLongestSide), input[2].count(kLongestSide)};
  settings["crop_mode"].allow_only({R"("center")", R"("squash")"});
  steps.resize_size = before_crop(steps.crop_size[0], settings["crop_pct"]);
  if (settings["crop_mode"].string("center") == "squash") {
    steps.resize_size.push_back(before_crop(steps.crop_size[1], settings["crop_pct"]));
  } else if (steps.crop_size[0] != steps.crop_size[1]) {
    settings["input_size"].refuse(R"(but Wick supports only a square with the crop_mode "center")");
  }
  settings["interpolation"].allow_only(
      {R"("nearest")", R"("bilinear")", R"("bicubic")", R"("lanczos")"});
  const std::string filter = settings["interpolation"].string("bicubic");
  if (filter == "nearest") steps.interpolation = Interpolation::Nearest;
  if (filter == "bicubic") steps.interpolation = Interpolation::Bicubic;
  if (filter == "lanczos") steps.interpolation = Interpolation::Lanczos;
  steps.mean = numbers_of(settings["mean"], {0.485, 0.456, 0.406}, steps.mode);
  steps.std = numbers_of(settings["std"], {0.229, 0.224, 0.225}, steps.mode);
  return steps;
}

/// Reads an image processor's size: one number for the shorter side, or a height and a width.
Ints size_of_processor(const Json& size) {
  if (size.is_number()) return size.count(kLongestSide);
  if (size.is_array() && size.items().size() == 2)
    return {size.items()[0].count(kLongestSide), size.items()[1].count(kLongestSide)};
  size.each_member([](const std::string& key, const Json& value) {
    if (key != "shortest_edge" && key != "height" && key != "width") value.allow_only({});
  });
  if (!size["shortest_edge"].is_null()) return size["shortest_edge"].count(kLongestSide);
  return {size["height"].count(kLongestSide), size["width"].count(kLongestSide)};
}

/// ConvNeXt's processor resizes and crops for sizes below 384, and resizes to a square from 384 on.
void size_as_convnext(const Json& processor, Preprocessing& steps) {
  constexpr int64_t kSquashedFrom = 384;
  const Json size = processor["size"];
  const Ints edge = size.is_null() ? Ints(kSquashedFrom) : size_of_processor(size);
  if (edge.size() != 1) size.refuse("but it must give shortest_edge");
  steps.resize_size = {edge[0], edge[0]};
  if (edge[0] >= kSquashedFrom) return;
  steps.resize_size = before_crop(edge[0], processor["crop_pct"]);
  steps.crop_size = edge;
}

void size_as_vit(const Json& processor, Preprocessing& steps) {
  const Json size = processor["size"];
  steps.resize_size = size.is_null() ? Ints{224, 224} : size_of_processor(size);
  if (size.is_number()) steps.resize_size.push_back(size.integer());
}

/// transformers' image processors. BiT's, which DINOv2 uses, does what CLIP's does.
enum class Processor : std::uint8_t { ViT, ConvNext, Clip };

Processor processor_kind(const Json& processor, const Json& config) {
  const Json type =
      processor[processor.contains("image_processor_type") ? "image_processor_type"
                                                           : "feature_extractor_type"];
  if (type.is_null()) {
    const std::string_view family = models::family_of(config).model_type;
    if (family == "resnet") return Processor::ConvNext;
    return family == "vit" ? Processor::ViT : Processor::Clip;
  }
  for (const auto& [start, kind] : {std::pair{"ViT", Processor::ViT},
                                    {"ConvNext", Processor::ConvNext},
                                    {"CLIP", Processor::Clip},
                                    {"Bit", Processor::Clip}}) {
    for (const char* end :
         {"ImageProcessor", "ImageProcessorFast", "ImageProcessorPil", "FeatureExtractor"}) {
      if (type.view() == std::string(start) + end) return kind;
    }
  }
  type.refuse("which Wick does not support: it has the processors of ViT, ConvNeXt, CLIP and BiT");
}

Preprocessing preprocessing_of_transformers(const Json& processor, const Json& config) {
  const Processor kind = processor_kind(processor, config);
  const bool clip = kind == Processor::Clip;
  const auto side_or_default = [](const Json& size) {
    return size.is_null() ? Ints(224) : size_of_processor(size);
  };
  processor["do_pad"].allow_only({"false"});
  const Json tower = config.contains("vision_config") ? config["vision_config"] : config;
  Preprocessing steps{.mode = mode_of(tower["num_channels"]), .crop_rounds_down = true};
  if (processor["do_resize"].boolean(true)) {
    if (kind == Processor::ConvNext) size_as_convnext(processor, steps);
    if (kind == Processor::ViT) size_as_vit(processor, steps);
    if (clip) steps.resize_size = side_or_default(processor["size"]);
  }
  if (kind == Processor::ConvNext) processor["do_center_crop"].allow_only({"false"});
  if (processor["do_center_crop"].boolean(clip)) {
    const Json size = processor["crop_size"];
    steps.crop_size = clip ? side_or_default(size) : size_of_processor(size);
  }

  // This table is indexed by Pillow's resampling codes.
  constexpr std::array kFilters{Interpolation::Nearest, Interpolation::Lanczos,
                                Interpolation::Bilinear, Interpolation::Bicubic};
  processor["resample"].allow_only({"0", "1", "2", "3"});
  steps.interpolation = kFilters.at(processor["resample"].integer(kind == Processor::ViT ? 2 : 3));

  if (processor["do_normalize"].boolean(true)) {
    const Floats mean = clip ? Floats{0.48145466, 0.4578275, 0.40821073} : Floats(0.5);
    const Floats deviation = clip ? Floats{0.26862954, 0.26130258, 0.27577711} : Floats(0.5);
    steps.mean = numbers_of(processor["image_mean"], mean, steps.mode);
    steps.std = numbers_of(processor["image_std"], deviation, steps.mode);
  }
  // A rescale factor other than 1/255 is folded into the mean and the standard deviation.
  const Json factor = processor["rescale_factor"];
  const double white = processor["do_rescale"].boolean(true) ? 255 * factor.number(1.0 / 255) : 255;
  if (!(white > 0)) factor.refuse("but it must be positive");
  for (double& mean : steps.mean) mean /= white;
  for (double& deviation : steps.std) deviation /= white;
  return steps;
}

Tensor resized_and_cropped(const char* op, const Tensor& image, const Preprocessing& steps) {
  if (steps.crop_size.empty()) {
    return steps.resize_size.empty() ? image
                                     : resize(image, steps.resize_size, {steps.interpolation});
  }
  const Size from = size_of(op, image);
  const Size size = steps.resize_size.empty() ? from : resized_size(op, from, steps.resize_size);
  const Box box = centred_box(size, size_from(op, steps.crop_size), steps.crop_rounds_down);
  // A crop that is larger than the picture is padded.
  const Box inside{std::max<int64_t>(box.top, 0),
                   std::max<int64_t>(box.left, 0),
                   {std::min(box.size.height, size.height), std::min(box.size.width, size.width)}};
  return crop(resized_part(op, image, size, inside, steps.interpolation), box.top - inside.top,
              box.left - inside.left, box.size.height, box.size.width);
}

}  // namespace

Preprocessing Preprocessing::from_pretrained(std::string_view name,
                                             const models::FolderOptions& options) {
  const models::ModelFolder folder(name, options.files);
  const Json config = folder.json("config.json");
  if (models::is_timm(config)) return preprocessing_of_timm(config);
  return preprocessing_of_transformers(models::processor_config(folder, "image_processor"), config);
}

Tensor Preprocessing::operator()(const Tensor& image) const {
  const char* op = "Preprocessing";
  size_of(op, image);
  if (image.dtype() != DType::UInt8)
    fail(ErrorKind::DType, "{}: the picture must be uint8, not {}", op, image.dtype());
  const Tensor sized = resized_and_cropped(op, in_mode(image, mode), *this);
  return normalize(convert_image_dtype(sized), mean, std);
}

}  // namespace wick::vision
