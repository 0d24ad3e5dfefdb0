#include "train/picture_set.hpp"

#include <wick/ops.hpp>
#include <wick/runtime.hpp>
#include <wick/vision/transforms.hpp>

#include <algorithm>

namespace wick::cli {
namespace {

constexpr std::int64_t kMaxCachedBytes = 2'000'000'000;

/// Resizing the result again changes nothing, so a cached test image preprocesses as its file
/// would.
Tensor shrunk(const Tensor& picture, const vision::Preprocessing& steps) {
  const Ints& size = steps.resize_size;
  const bool larger = size.size() == 2
                          ? picture.size(1) * picture.size(2) > size[0] * size[1]
                          : !size.empty() && std::min(picture.size(1), picture.size(2)) > size[0];
  return larger ? vision::resize(picture, size, {steps.interpolation}) : picture;
}

}  // namespace

PictureSet::PictureSet(std::vector<vision::ImageFolder::Sample> samples, PictureModel model)
    : samples_(std::move(samples)), model_(std::move(model)) {
  std::vector<Tensor> kept;
  std::int64_t bytes = 0;
  std::int64_t position = 0;
  const auto first_alone = [](const std::vector<data::Batch>& examples) { return examples[0]; };
  for (const data::Batch& example :
       data::DataLoader(*this, {.num_workers = get_num_threads(), .collate_fn = first_alone})) {
    bytes += example[0].nbytes();
    if (bytes <= kMaxCachedBytes) kept.push_back(example[0]);
    if (is_white(example[0])) white_.push_back(position);
    ++position;
  }
  cached_ = std::move(kept);
}

data::Batch PictureSet::get(std::int64_t index, const Generator& /*generator*/) const {
  const auto& [path, target] = samples_[index];
  return {index < std::ssize(cached_) ? cached_[index]
                                      : shrunk(model_.read(path), model_.preprocessing),
          full({}, target, {DType::Int64})};
}

data::Batch Transformed::get(std::int64_t index, const Generator& generator) const {
  const data::Batch example = pictures_->get(index, generator);
  return {transform_(example[0], generator), example[1]};
}

}  // namespace wick::cli
