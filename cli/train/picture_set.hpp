// The pictures of a folder, as examples to train on and to test with.
#pragma once

#include <wick/data.hpp>
#include <wick/vision/image_folder.hpp>
#include <wick/vision/preprocessing.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "train/split.hpp"

namespace wick::cli {

struct PictureFiles {
  std::vector<std::string> classes;
  std::vector<vision::ImageFolder::Sample> samples;
  /// Positions in `samples`.
  Split split;
};

/// A folder with a subfolder for each class, or with "train" and "test" folders of that kind. The
/// folder `out`, and those of earlier results, are no classes.
PictureFiles list_pictures(const std::filesystem::path& root, double test_share,
                           const std::filesystem::path& out);

/// Each picture is uint8, and no larger than the preprocessing would make it.
class PictureSet final : public data::Dataset {
 public:
  /// Reads every file, so that a broken one is named now. It keeps as many as fit in a budget.
  PictureSet(std::vector<vision::ImageFolder::Sample> samples, vision::Preprocessing preprocessing);

  [[nodiscard]] std::int64_t size() const override { return std::ssize(samples_); }
  [[nodiscard]] data::Batch get(std::int64_t index, const Generator& generator) const override;

 private:
  std::vector<vision::ImageFolder::Sample> samples_;
  vision::Preprocessing preprocessing_;
  std::vector<Tensor> kept_;
};

/// Changes the picture of each example of another data set.
class Transformed final : public data::Dataset {
 public:
  using Transform = std::function<Tensor(const Tensor&, const Generator&)>;

  Transformed(data::SharedDataset pictures, Transform transform)
      : pictures_(std::move(pictures)), transform_(std::move(transform)) {}

  [[nodiscard]] std::int64_t size() const override { return pictures_->size(); }
  [[nodiscard]] data::Batch get(std::int64_t index, const Generator& generator) const override;

 private:
  data::SharedDataset pictures_;
  Transform transform_;
};

}  // namespace wick::cli
