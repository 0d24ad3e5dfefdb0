#include "train/picture_set.hpp"

#include <wick/ops.hpp>
#include <wick/runtime.hpp>
#include <wick/vision/transforms.hpp>

#include <algorithm>
#include <numeric>

#include "base/fail.hpp"
#include "io/table/unicode.hpp"
#include "trained/stored.hpp"

namespace wick::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMostKeptBytes = 2'000'000'000;

bool has_subfolders(const fs::path& folder) {
  std::error_code error;
  return std::ranges::any_of(fs::directory_iterator(folder, error), [](const auto& entry) {
    return entry.is_directory() && !entry.path().filename().string().starts_with('.');
  });
}

/// The first of the names that is a subfolder of classes, whatever its case.
std::optional<fs::path> find_part(const fs::path& root, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    for (const auto& entry : fs::directory_iterator(root)) {
      if (tables::folded(entry.path().filename().string()) == name && has_subfolders(entry))
        return entry.path();
    }
  }
  return std::nullopt;
}

bool is_for_results(const fs::path& folder, const fs::path& out) {
  std::error_code error;
  const auto is_result = [&](const fs::path& path) {
    return path.filename() == kModelFile || path.filename() == kCheckpointFile ||
           fs::equivalent(path, out, error);
  };
  return is_result(folder) ||
         std::ranges::any_of(fs::recursive_directory_iterator(folder, error), is_result);
}

PictureFiles list_classes(const fs::path& root, const fs::path& out) {
  const vision::ImageFolder folder(root, {.allow_empty = true});
  PictureFiles files{{}, folder.samples(), {}};
  auto sample = files.samples.begin();
  for (std::int64_t i = 0; i < std::ssize(folder.classes()); ++i) {
    const std::string& name = folder.classes()[i];
    const auto first = sample;
    for (; sample != files.samples.end() && sample->target == i; ++sample)
      sample->target = std::ssize(files.classes);
    if (sample != first) {
      files.classes.push_back(name);
    } else if (!is_for_results(root / name, out)) {
      fail(ErrorKind::Value, "the class folder {} has no PNG or JPEG pictures",
           (root / name).string());
    }
  }
  if (files.classes.empty())
    fail(ErrorKind::Value, "{} has no subfolders of pictures: each class needs one", root.string());
  return files;
}

void add_test_folder(const fs::path& folder, PictureFiles& files) {
  const vision::ImageFolder test(folder, {.allow_empty = true});
  for (vision::ImageFolder::Sample sample : test.samples()) {
    const std::string& name = test.classes()[sample.target];
    sample.target = std::ranges::find(files.classes, name) - files.classes.begin();
    if (sample.target == std::ssize(files.classes))
      fail(ErrorKind::Value, "{} is a class that has no pictures to train on",
           (folder / name).string());
    files.split.held_out.push_back(std::ssize(files.samples));
    files.samples.push_back(std::move(sample));
  }
}

/// Resizing it again changes nothing, so a test picture comes out as it would from its file.
Tensor shrunk(const Tensor& picture, const vision::Preprocessing& steps) {
  const Ints& size = steps.resize_size;
  const bool larger = size.size() == 2
                          ? picture.size(1) * picture.size(2) > size[0] * size[1]
                          : !size.empty() && std::min(picture.size(1), picture.size(2)) > size[0];
  return larger ? vision::resize(picture, size, {steps.interpolation}) : picture;
}

}  // namespace

PictureFiles list_pictures(const fs::path& root, double test_share, const fs::path& out) {
  const std::optional<fs::path> training = find_part(root, {"train", "training"});
  const std::optional<fs::path> test =
      training ? find_part(root, {"val", "valid", "validation", "test", "testing"}) : std::nullopt;
  PictureFiles files = list_classes(training.value_or(root), out);
  if (files.classes.size() < 2) {
    fail(ErrorKind::Value, "{} has only the subfolder {}: each class needs one, and two at least",
         training.value_or(root).string(), tables::shown(files.classes[0]));
  }
  std::vector<std::int64_t> all(files.samples.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::int64_t> targets;
  for (const auto& sample : files.samples) targets.push_back(sample.target);
  files.split = split_examples(all, targets, test ? 0 : test_share);
  if (test) add_test_folder(*test, files);
  for (std::string& name : files.classes) name = tables::valid_utf8(name);
  return files;
}

PictureSet::PictureSet(std::vector<vision::ImageFolder::Sample> samples,
                       vision::Preprocessing preprocessing)
    : samples_(std::move(samples)), preprocessing_(std::move(preprocessing)) {
  std::vector<Tensor> kept;
  std::int64_t bytes = 0;
  const auto first_alone = [](const std::vector<data::Batch>& examples) { return examples[0]; };
  for (const data::Batch& example :
       data::DataLoader(*this, {.num_workers = get_num_threads(), .collate_fn = first_alone})) {
    bytes += example[0].nbytes();
    if (bytes <= kMostKeptBytes) kept.push_back(example[0]);
  }
  kept_ = std::move(kept);
}

data::Batch PictureSet::get(std::int64_t index, const Generator& /*generator*/) const {
  const auto& [path, target] = samples_[index];
  return {index < std::ssize(kept_)
              ? kept_[index]
              : shrunk(vision::read_image(path, {preprocessing_.mode}), preprocessing_),
          full({}, target, {DType::Int64})};
}

data::Batch Transformed::get(std::int64_t index, const Generator& generator) const {
  const data::Batch example = pictures_->get(index, generator);
  return {transform_(example[0], generator), example[1]};
}

}  // namespace wick::cli
