#include <wick/vision/image_folder.hpp>

#include <wick/ops/creation.hpp>

#include "base/fail.hpp"
#include "models/vision/folder_listing.hpp"

namespace wick::vision {

namespace fs = std::filesystem;

ImageFolder::ImageFolder(const fs::path& root, ImageFolderOptions options)
    : options_(std::move(options)) {
  for (const fs::path& folder : list_images(root).folders) {
    const std::size_t before = samples_.size();
    for (fs::path& picture : find_images(folder)) {
      // A picture in an unsupported format is an error, because skipping it would silently lose
      // data.
      check_picture_format(picture);
      samples_.push_back({std::move(picture), std::ssize(classes_)});
    }
    if (samples_.size() == before && !options_.allow_empty)
      fail(ErrorKind::Value, "the class folder {} has no PNG, JPEG or WebP pictures",
           folder.string());
    classes_.push_back(folder.filename().string());
  }
  if (classes_.empty()) {
    fail(ErrorKind::Value, "{} has no subfolders: put the pictures of each class in one",
         root.string());
  }
}

data::Batch ImageFolder::get(std::int64_t index, const Generator& generator) const {
  if (index < 0 || index >= size())
    fail(ErrorKind::Index, "ImageFolder: there is no picture {} among {}", index, size());
  const Sample& sample = samples_[index];
  Tensor image = read_image(sample.path, {options_.mode});
  try {
    if (options_.transform) image = options_.transform(image, generator);
  } catch (const Error& error) {
    throw Error(error.kind(), sample.path.string() + ": " + error.what());
  }
  return {image, full({}, sample.target, {DType::Int64, Device::cpu()})};
}

}  // namespace wick::vision
