// The pictures of a folder, as examples to train on and to test with.
#pragma once

#include <wick/data.hpp>
#include <wick/vision/image_folder.hpp>

#include <cstdint>
#include <functional>
#include <vector>

#include "trained/picture_model.hpp"

namespace wick::cli {

/// Each picture is uint8, and no larger than the preprocessing would make it.
class PictureSet final : public data::Dataset {
 public:
  /// Decodes every file, so that a corrupt one fails now. It caches as many as fit in a memory
  /// budget.
  PictureSet(std::vector<vision::ImageFolder::Sample> samples, PictureModel model);

  [[nodiscard]] std::int64_t size() const override { return std::ssize(samples_); }
  [[nodiscard]] data::Batch get(std::int64_t index, const Generator& generator) const override;

  /// The indices of the images that look entirely white.
  [[nodiscard]] const std::vector<std::int64_t>& white() const { return white_; }

 private:
  std::vector<vision::ImageFolder::Sample> samples_;
  PictureModel model_;
  std::vector<Tensor> cached_;
  std::vector<std::int64_t> white_;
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
