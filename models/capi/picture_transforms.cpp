// The transforms and augmentations, by name.
#include <wick/models/vision.h>
#include <wick/vision/augmentations.hpp>
#include <wick/vision/transforms.hpp>

#include "capi/arguments.hpp"
#include "capi/scopes.hpp"

using namespace wick;
using namespace wick::capi;
using namespace wick::vision;

namespace {

template <auto Transform>
Tensor plain(const Tensor& image, wick_values arguments) {
  bind_arguments(arguments);
  return Transform(image);
}

template <auto Adjust>
Tensor by_factor(const Tensor& image, wick_values arguments) {
  double factor = 0;
  bind_arguments(arguments, needed("factor", factor));
  return Adjust(image, factor);
}

template <auto Augment, class Options>
Tensor by_chance(const Tensor& image, wick_values arguments) {
  Options options;
  bind_arguments(arguments, WICK_OPTION(p), WICK_OPTION(generator));
  return Augment(image, options);
}

Tensor call_resize(const Tensor& image, wick_values arguments) {
  Ints size;
  ResizeOptions options;
  bind_arguments(arguments, needed("size", size), WICK_OPTION(interpolation));
  return resize(image, size, options);
}

Tensor call_crop(const Tensor& image, wick_values arguments) {
  std::array<int64_t, 4> box{};
  bind_arguments(arguments, needed("top", box[0]), needed("left", box[1]), needed("height", box[2]),
                 needed("width", box[3]));
  return crop(image, box[0], box[1], box[2], box[3]);
}

Tensor call_center_crop(const Tensor& image, wick_values arguments) {
  Ints size;
  bind_arguments(arguments, needed("size", size));
  return center_crop(image, size);
}

Tensor call_convert_image_dtype(const Tensor& image, wick_values arguments) {
  DType dtype = DType::Float32;
  bind_arguments(arguments, Binding<DType>{parameter_info("dtype", nullptr, "", 0), dtype});
  return convert_image_dtype(image, dtype);
}

Tensor call_normalize(const Tensor& image, wick_values arguments) {
  Floats mean;
  Floats deviation;
  bind_arguments(arguments, needed("mean", mean), needed("std", deviation));
  return vision::normalize(image, mean, deviation);
}

Tensor call_rgb_to_grayscale(const Tensor& image, wick_values arguments) {
  GrayscaleOptions options;
  bind_arguments(arguments, WICK_OPTION(num_output_channels));
  return rgb_to_grayscale(image, options);
}

Tensor call_rotate(const Tensor& image, wick_values arguments) {
  double angle = 0;
  RotateOptions options;
  bind_arguments(arguments, needed("angle", angle), WICK_OPTION(interpolation), WICK_OPTION(fill));
  return rotate(image, angle, options);
}

Tensor call_affine(const Tensor& image, wick_values arguments) {
  AffineOptions options;
  bind_arguments(arguments, WICK_OPTION(angle), WICK_OPTION(translate), WICK_OPTION(scale),
                 WICK_OPTION(shear), WICK_OPTION(interpolation), WICK_OPTION(fill));
  return affine(image, options);
}

Tensor call_random_resized_crop(const Tensor& image, wick_values arguments) {
  Ints size;
  RandomResizedCropOptions options;
  bind_arguments(arguments, needed("size", size), WICK_OPTION(scale), WICK_OPTION(ratio),
                 WICK_OPTION(interpolation), WICK_OPTION(generator));
  return random_resized_crop(image, size, options);
}

Tensor call_random_crop(const Tensor& image, wick_values arguments) {
  Ints size;
  RandomCropOptions options;
  bind_arguments(arguments, needed("size", size), WICK_OPTION(padding), WICK_OPTION(pad_if_needed),
                 WICK_OPTION(fill), WICK_OPTION(padding_mode), WICK_OPTION(generator));
  return random_crop(image, size, options);
}

Tensor call_color_jitter(const Tensor& image, wick_values arguments) {
  ColorJitterOptions options;
  bind_arguments(arguments, WICK_OPTION(brightness), WICK_OPTION(contrast), WICK_OPTION(saturation),
                 WICK_OPTION(hue), WICK_OPTION(generator));
  return color_jitter(image, options);
}

Tensor call_random_rotation(const Tensor& image, wick_values arguments) {
  Floats degrees;
  RandomRotationOptions options;
  bind_arguments(arguments, needed("degrees", degrees), WICK_OPTION(interpolation),
                 WICK_OPTION(fill), WICK_OPTION(generator));
  return random_rotation(image, degrees, options);
}

Tensor call_random_affine(const Tensor& image, wick_values arguments) {
  Floats degrees;
  RandomAffineOptions options;
  bind_arguments(arguments, needed("degrees", degrees), WICK_OPTION(translate), WICK_OPTION(scale),
                 WICK_OPTION(shear), WICK_OPTION(interpolation), WICK_OPTION(fill),
                 WICK_OPTION(generator));
  return random_affine(image, degrees, options);
}

Tensor call_random_erasing(const Tensor& image, wick_values arguments) {
  RandomErasingOptions options;
  bind_arguments(arguments, WICK_OPTION(p), WICK_OPTION(scale), WICK_OPTION(ratio),
                 WICK_OPTION(value), WICK_OPTION(generator));
  return random_erasing(image, options);
}

struct Transform {
  std::string_view name;
  Tensor (*call)(const Tensor&, wick_values);
};

constexpr auto kTransforms = std::to_array<Transform>({
    {"adjust_brightness", by_factor<adjust_brightness>},
    {"adjust_contrast", by_factor<adjust_contrast>},
    {"adjust_hue", by_factor<adjust_hue>},
    {"adjust_saturation", by_factor<adjust_saturation>},
    {"affine", call_affine},
    {"center_crop", call_center_crop},
    {"color_jitter", call_color_jitter},
    {"convert_image_dtype", call_convert_image_dtype},
    {"crop", call_crop},
    {"hflip", plain<hflip>},
    {"normalize", call_normalize},
    {"random_affine", call_random_affine},
    {"random_crop", call_random_crop},
    {"random_erasing", call_random_erasing},
    {"random_grayscale", by_chance<random_grayscale, RandomGrayscaleOptions>},
    {"random_horizontal_flip", by_chance<random_horizontal_flip, RandomFlipOptions>},
    {"random_resized_crop", call_random_resized_crop},
    {"random_rotation", call_random_rotation},
    {"random_vertical_flip", by_chance<random_vertical_flip, RandomFlipOptions>},
    {"resize", call_resize},
    {"rgb_to_grayscale", call_rgb_to_grayscale},
    {"rotate", call_rotate},
    {"vflip", plain<vflip>},
});

}  // namespace

wick_error* wick_transform_image(const char* name, wick_tensor image, wick_values arguments,
                                 wick_tensor* result) {
  return guard(nullptr, result, [&] {
    const std::string_view wanted = required_text(name, "the name");
    const auto* found = std::ranges::find(kTransforms, wanted, &Transform::name);
    if (found == kTransforms.end()) fail(ErrorKind::Value, R"(there is no transform "{}")", wanted);
    return new_tensor(found->call(tensor_at(image), arguments));
  });
}
