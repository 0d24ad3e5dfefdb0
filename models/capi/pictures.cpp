// The C functions for image files, preprocessing and image folders.
#include <wick/models/vision.h>
#include <wick/vision.hpp>

#include "capi/arguments.hpp"
#include "capi/datasets.hpp"
#include "capi/scopes.hpp"
#include "capi/states.hpp"
#include "models/capi/closure_files.hpp"

namespace wick::vision {

/// It is outside the unnamed namespace so that `convert` finds it by argument-dependent lookup.
static constexpr auto enumerators_of(ImageReadMode /*type*/) {
  return std::to_array<capi::Enumerator>(
      {{0, "unchanged"}, {1, "gray"}, {2, "gray_alpha"}, {3, "rgb"}, {4, "rgb_alpha"}});
}

}  // namespace wick::vision

using namespace wick;
using namespace wick::capi;

namespace {

vision::ReadImageOptions read_options(wick_values arguments) {
  vision::ReadImageOptions options;
  bind_arguments(arguments, WICK_OPTION(mode), WICK_OPTION(apply_exif_orientation));
  return options;
}

template <class Enum>
Enum enumerator_at(int64_t code, const char* name) {
  Enum value{};
  if (!convert(wick_int(code), value)) fail(ErrorKind::Value, "there is no {} {}", name, code);
  return value;
}

Ints sizes_in(std::span<const int64_t> sizes) {
  return Shape(std::span(sizes.begin(), std::ranges::find(sizes, 0)));
}

Floats numbers_in(std::span<const double> numbers, int64_t count, double otherwise) {
  if (count < 0 || count > std::ssize(numbers))
    fail(ErrorKind::Value, "a mean or a deviation cannot have {} numbers", count);
  return count == 0 ? Floats(otherwise) : std::vector(numbers.begin(), numbers.begin() + count);
}

vision::Preprocessing preprocessing_from(const wick_preprocessing* given) {
  if (given == nullptr) return {};
  const wick_preprocessing steps = with_defaults(given);
  return {enumerator_at<vision::ImageReadMode>(steps.mode, "mode"),
          sizes_in(steps.resize_size),
          enumerator_at<Interpolation>(steps.interpolation, "interpolation"),
          sizes_in(steps.crop_size),
          steps.crop_rounds_down != 0,
          numbers_in(steps.mean, steps.mean_count, 0),
          numbers_in(steps.std, steps.std_count, 1)};
}

std::shared_ptr<vision::ImageFolder> folder_at(wick_dataset handle) {
  auto folder = std::dynamic_pointer_cast<vision::ImageFolder>(object_at<data::Dataset>(handle));
  if (!folder) fail(ErrorKind::Value, "this data set is not an ImageFolder");
  return folder;
}

}  // namespace

wick_error* wick_read_image(const char* path, wick_values arguments, wick_tensor* image) {
  return guard(nullptr, image, [&] {
    return new_tensor(vision::read_image(required_text(path, "the path"), read_options(arguments)));
  });
}

wick_error* wick_decode_image(const uint8_t* bytes, int64_t count, wick_values arguments,
                              wick_tensor* image) {
  return guard(nullptr, image, [&] {
    return new_tensor(vision::decode_image(checked_list(bytes, count), read_options(arguments)));
  });
}

wick_error* wick_encode_png(wick_tensor image, const uint8_t** bytes, int64_t* count) {
  return guard(nullptr, bytes, [&] {
    int64_t& size = required(count, "the count");
    const std::vector<uint8_t> encoded = vision::encode_png(tensor_at(image));
    auto* buffer = static_cast<uint8_t*>(new_buffer(encoded.size()));
    size = std::ranges::copy(encoded, buffer).out - buffer;
    return buffer;
  });
}

wick_error* wick_write_png(wick_tensor image, const char* path) {
  return guard([&] { vision::write_png(tensor_at(image), required_text(path, "the path")); });
}

wick_error* wick_preprocessing_from_pretrained(const char* name,
                                               wick_preprocessing* preprocessing) {
  return wick_preprocessing_from_pretrained_with(name, {}, preprocessing);
}

wick_error* wick_preprocessing_from_pretrained_with(const char* name, wick_values arguments,
                                                    wick_preprocessing* preprocessing) {
  return guard([&] {
    wick_preprocessing& place = required(preprocessing, "the output");
    models::FolderOptions options;
    const auto files = bind_with_files(arguments, options);
    const auto steps =
        vision::Preprocessing::from_pretrained(required_text(name, "the name"), options);
    wick_preprocessing filled{};
    filled.mode = static_cast<int64_t>(steps.mode);
    filled.interpolation = static_cast<int64_t>(steps.interpolation);
    filled.crop_rounds_down = static_cast<wick_bool>(steps.crop_rounds_down);
    // These arrays cannot overflow, because a config with longer lists was rejected on loading.
    std::ranges::copy(steps.resize_size, filled.resize_size);
    std::ranges::copy(steps.crop_size, filled.crop_size);
    filled.mean_count = std::ranges::copy(steps.mean, filled.mean).out - filled.mean;
    filled.std_count = std::ranges::copy(steps.std, filled.std).out - filled.std;
    fill_known(place, filled);
  });
}

wick_error* wick_preprocessing_apply(const wick_preprocessing* preprocessing, wick_tensor image,
                                     wick_tensor* result) {
  return guard(nullptr, result,
               [&] { return new_tensor(preprocessing_from(preprocessing)(tensor_at(image))); });
}

wick_error* wick_image_folder_new(const char* root, const wick_preprocessing* preprocessing,
                                  wick_values arguments, wick_dataset* folder) {
  return guard(nullptr, folder, [&] {
    vision::ImageFolderOptions options;
    bind_arguments(arguments, WICK_OPTION(mode), WICK_OPTION(allow_empty));
    if (preprocessing != nullptr) {
      options.transform = [steps = preprocessing_from(preprocessing)](
                              const Tensor& image, const Generator&) { return steps(image); };
    }
    return new_handle<data::Dataset>(
        std::make_shared<vision::ImageFolder>(required_text(root, "the root"), options));
  });
}

wick_error* wick_image_folder_classes(wick_dataset folder, wick_texts* classes) {
  return guard(nullptr, classes, [&] { return new_texts(folder_at(folder)->classes()); });
}

wick_error* wick_image_folder_samples(wick_dataset folder, wick_texts* paths, int64_t* targets) {
  return guard(nullptr, paths, [&] {
    const auto held = folder_at(folder);
    std::vector<std::string> names;
    for (const auto& [path, target] : held->samples()) {
      (&required(targets, "targets"))[names.size()] = target;
      names.push_back(path.string());
    }
    return new_texts(names);
  });
}
