#pragma once

#include <wick/data.hpp>
#include <wick/vision/io.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace wick::vision {

/// Both lists are sorted, and omit hidden entries.
struct ImageListing {
  std::vector<std::filesystem::path> folders;
  /// Includes images in formats that Wick cannot decode.
  std::vector<std::filesystem::path> images;
};

/// Lists one folder, without descending. It recognises images as `ImageFolder` does.
[[nodiscard]] WICK_API ImageListing list_images(const std::filesystem::path& folder);

/// Lists a folder's own images, and then those of each subfolder in turn, at any depth.
[[nodiscard]] WICK_API std::vector<std::filesystem::path> find_images(
    const std::filesystem::path& folder);

struct ImageFolderOptions {
  /// It should draw all its randomness from the generator. A loader's workers call it concurrently.
  std::function<Tensor(const Tensor& image, const Generator&)> transform = {};
  ImageReadMode mode = ImageReadMode::RGB;
  /// Lets a class have no pictures.
  bool allow_empty = false;
};

/// A dataset over a folder that has a subfolder for each class. An example is an image and its
/// int64 class index. Hidden files and files that are not images are skipped. An image in an
/// unsupported format is an error at construction, and a corrupt one is an error when it is read.
class WICK_API ImageFolder final : public data::Dataset {
 public:
  struct Sample {
    std::filesystem::path path;
    std::int64_t target = 0;
  };

  explicit ImageFolder(const std::filesystem::path& root, ImageFolderOptions options = {});

  /// The subfolders' names, sorted.
  [[nodiscard]] const std::vector<std::string>& classes() const { return classes_; }
  /// By class, then folder, then name.
  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }

  [[nodiscard]] std::int64_t size() const override { return std::ssize(samples_); }
  [[nodiscard]] data::Batch get(std::int64_t index, const Generator& generator) const override;

 private:
  ImageFolderOptions options_;
  std::vector<std::string> classes_;
  std::vector<Sample> samples_;
};

}  // namespace wick::vision
