#include <wick/vision/augmentations.hpp>

#include <wick/ops/random.hpp>
#include <wick/vision/transforms.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/fail.hpp"
#include "models/vision/image.hpp"

namespace wick::vision {
namespace {

using Range = std::array<double, 2>;

constexpr double kLargest = std::numeric_limits<double>::max();
constexpr double kSmallest = std::numeric_limits<double>::min();
/// As in torchvision, a rectangle is drawn this many times before the search for one that fits
/// ends.
constexpr int kAttempts = 10;

/// Makes the random draws of one augmentation, and checks the ranges that they come from.
class RandomDraws {
 public:
  RandomDraws(const char* op, std::optional<Generator> generator)
      : op_(op), generator_(std::move(generator)) {}

  [[nodiscard]] double uniform(Range range) const {
    const auto unit = rand({}, {generator_, DType::Float64, Device::cpu()}).item<double>();
    return range[0] + unit * (range[1] - range[0]);
  }

  /// Draws an integer from 0 to `most`, inclusive.
  [[nodiscard]] int64_t up_to(int64_t most) const {
    return randint(0, most + 1, {}, {generator_, DType::Int64, Device::cpu()}).item<int64_t>();
  }

  [[nodiscard]] bool chance(double p) const {
    check("p", p, 1);
    return uniform({0, 1}) < p;
  }

  /// Draws the two sides of a rectangle. Its share of the area is uniform in `scale`, and the ratio
  /// of the first side to the second is log-uniform in `ratio`.
  [[nodiscard]] std::array<double, 2> sides(Size whole, Range scale, Range ratio) const {
    const double area = static_cast<double>(whole.height * whole.width) * uniform(scale);
    const double aspect = std::exp(uniform({std::log(ratio[0]), std::log(ratio[1])}));
    return {std::nearbyint(std::sqrt(area * aspect)), std::nearbyint(std::sqrt(area / aspect))};
  }

  [[nodiscard]] Box place(Size outer, Size inner) const {
    return {up_to(outer.height - inner.height), up_to(outer.width - inner.width), inner};
  }

  void check(const char* name, double value, double most = kLargest) const {
    if (value >= 0 && value <= most) return;
    fail(ErrorKind::Value, "{}: {} must be {}, not {}", op_, name,
         most == kLargest ? "0 or more" : text("from 0 to {}", most), value);
  }

  void check(const char* name, Range range, double least) const {
    if (range[0] >= least && range[0] <= range[1] && range[1] <= kLargest) return;
    fail(ErrorKind::Value, "{}: {} cannot run from {} to {}", op_, name, range[0], range[1]);
  }

  /// Draws an angle. `degrees` is a range, or one number d for the range from -d to d.
  [[nodiscard]] double angle(const char* name, std::span<const double> degrees) const {
    if (degrees.empty() || degrees.size() > 2)
      fail(ErrorKind::Value, "{}: {} cannot have {} numbers", op_, name, degrees.size());
    const Range range{degrees.size() == 1 ? -degrees[0] : degrees[0], degrees.back()};
    check(name, range, -kLargest);
    return uniform(range);
  }

 private:
  const char* op_;
  std::optional<Generator> generator_;
};

Size whole_size(double height, double width) {
  // The cap keeps the cast defined, and a side that large fits in no picture anyway.
  const auto whole = [](double side) { return static_cast<int64_t>(std::fmin(0x1p62, side)); };
  return {whole(height), whole(width)};
}

Box crop_to_resize(const RandomDraws& draws, Size whole, const RandomResizedCropOptions& options) {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const auto [width, height] = draws.sides(whole, options.scale, options.ratio);
    const Size size = whole_size(height, width);
    if (height > 0 && width > 0 && size.height <= whole.height && size.width <= whole.width)
      return draws.place(whole, size);
  }
  // No attempt fitted, so this takes the largest centre crop whose aspect ratio is allowed.
  const auto height = static_cast<double>(whole.height);
  const auto width = static_cast<double>(whole.width);
  const Size size = whole_size(std::clamp(std::nearbyint(width / options.ratio[0]), 1.0, height),
                               std::clamp(std::nearbyint(height * options.ratio[1]), 1.0, width));
  return centred_box(whole, size, true);
}

Tensor crop_to_box(const Tensor& image, const Box& box) {
  return vision::crop(image, box.top, box.left, box.size.height, box.size.width);
}

/// Expands `padding` to the order that `pad` takes: left, right, top, bottom.
Shape margins_of(const Ints& padding) {
  const std::size_t count = padding.size();
  if ((count != 1 && count != 2 && count != 4) || std::ranges::min(padding) < 0 ||
      std::ranges::max(padding) > INT32_MAX) {
    fail(ErrorKind::Value, "random_crop: padding is 1, 2 or 4 numbers from 0 to {}, not {}",
         INT32_MAX, padding);
  }
  return {padding[0], padding[2 % count], padding[1 % count], padding[3 % count]};
}

}  // namespace

Tensor random_resized_crop(const Tensor& image, const Ints& size,
                           const RandomResizedCropOptions& options) {
  const char* op = "random_resized_crop";
  const RandomDraws draws(op, options.generator);
  draws.check("scale", options.scale, 0);
  draws.check("ratio", options.ratio, kSmallest);
  const Size to = size_from(op, size);
  const Box box = crop_to_resize(draws, size_of(op, image), options);
  return resized_part(op, crop_to_box(image, box), to, {0, 0, to}, options.interpolation);
}

Tensor random_crop(const Tensor& image, const Ints& size, const RandomCropOptions& options) {
  const char* op = "random_crop";
  const Size from = size_of(op, image);
  const Size to = size_from(op, size);
  Shape margins = margins_of(options.padding);
  const int64_t missing_columns = to.width - from.width - margins[0] - margins[1];
  const int64_t missing_rows = to.height - from.height - margins[2] - margins[3];
  if ((missing_columns > 0 || missing_rows > 0) && !options.pad_if_needed) {
    fail(ErrorKind::Shape, "{}: {} is too small for a crop of {}: see pad_if_needed", op,
         image.shape(), size);
  }
  for (int side = 0; side < 4; ++side)
    margins[side] += std::max<int64_t>(side < 2 ? missing_columns : missing_rows, 0);
  const Tensor padded = margins == Shape{0, 0, 0, 0}
                            ? image
                            : pad(image, margins, {options.padding_mode, options.fill});
  return crop_to_box(padded, RandomDraws(op, options.generator).place(size_of(op, padded), to));
}

Tensor random_horizontal_flip(const Tensor& image, const RandomFlipOptions& options) {
  const char* op = "random_horizontal_flip";
  size_of(op, image);
  return RandomDraws(op, options.generator).chance(options.p) ? hflip(image) : image;
}

Tensor random_vertical_flip(const Tensor& image, const RandomFlipOptions& options) {
  const char* op = "random_vertical_flip";
  size_of(op, image);
  return RandomDraws(op, options.generator).chance(options.p) ? vflip(image) : image;
}

Tensor color_jitter(const Tensor& image, const ColorJitterOptions& options) {
  size_of("color_jitter", image);
  const RandomDraws draws("color_jitter", options.generator);
  draws.check("brightness", options.brightness);
  draws.check("contrast", options.contrast);
  draws.check("saturation", options.saturation);
  draws.check("hue", options.hue, 0.5);
  struct Step {
    Tensor (*adjust)(const Tensor&, double);
    Range factors;
  };
  const auto around_one = [](double most) { return Range{std::max(1 - most, 0.0), 1 + most}; };
  std::array<Step, 4> steps{{{adjust_brightness, around_one(options.brightness)},
                             {adjust_contrast, around_one(options.contrast)},
                             {adjust_saturation, around_one(options.saturation)},
                             {adjust_hue, {-options.hue, options.hue}}}};
  for (int last = 3; last > 0; --last) std::swap(steps[last], steps[draws.up_to(last)]);
  Tensor result = image;
  for (const auto& [adjust, factors] : steps) {
    if (factors[0] < factors[1]) result = adjust(result, draws.uniform(factors));
  }
  return result;
}

Tensor random_grayscale(const Tensor& image, const RandomGrayscaleOptions& options) {
  size_of("random_grayscale", image);
  if (!RandomDraws("random_grayscale", options.generator).chance(options.p)) return image;
  return rgb_to_grayscale(image, {image.size(-3) == 1 ? 1 : 3});
}

Tensor random_rotation(const Tensor& image, const Floats& degrees,
                       const RandomRotationOptions& options) {
  const double angle = RandomDraws("random_rotation", options.generator).angle("degrees", degrees);
  return rotate(image, angle, {options.interpolation, options.fill});
}

Tensor random_affine(const Tensor& image, const Floats& degrees,
                     const RandomAffineOptions& options) {
  const Size size = size_of("random_affine", image);
  const RandomDraws draws("random_affine", options.generator);
  draws.check("scale", options.scale, kSmallest);
  const auto shift = [&](double share, int64_t side) {
    draws.check("translate", share, 1);
    return std::nearbyint(draws.uniform({-share, share}) * static_cast<double>(side));
  };
  const std::span<const double> shear = options.shear;
  const bool shears_y = shear.size() == 4;
  return affine(
      image, {draws.angle("degrees", degrees),
              {shift(options.translate[0], size.width), shift(options.translate[1], size.height)},
              draws.uniform(options.scale),
              {draws.angle("shear", shears_y ? shear.first(2) : shear),
               shears_y ? draws.angle("shear", shear.last(2)) : 0},
              options.interpolation,
              options.fill});
}

Tensor random_erasing(const Tensor& image, const RandomErasingOptions& options) {
  const char* op = "random_erasing";
  const Size whole = size_of(op, image);
  const RandomDraws draws(op, options.generator);
  draws.check("scale", options.scale, 0);
  draws.check("ratio", options.ratio, kSmallest);
  const Tensor value = by_channel(op, "value", options.value, image, image.dtype());
  if (!draws.chance(options.p)) return image;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const auto [height, width] = draws.sides(whole, options.scale, options.ratio);
    const Size size = whole_size(height, width);
    if (size.height >= whole.height || size.width >= whole.width) continue;
    const Box box = draws.place(whole, size);
    Tensor result = image.clone();
    result.narrow(-2, box.top, size.height).narrow(-1, box.left, size.width).copy_(value);
    return result;
  }
  return image;
}

}  // namespace wick::vision
