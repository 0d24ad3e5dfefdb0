#include "train/blank_pictures.hpp"

#include <wick/ops.hpp>
#include <wick/text.hpp>

#include <algorithm>

#include "format.hpp"

namespace wick::cli {
namespace {

using Samples = std::vector<vision::ImageFolder::Sample>;

[[noreturn]] void refuse(const std::string& which, const Samples& blank) {
  fail(ErrorKind::Value,
       "{} are blank once their clear background is laid over white, as {} is. Save them on a "
       "background that shows what is in them",
       which, blank[0].path.string());
}

}  // namespace

std::vector<std::string> check_not_blank(const PictureFiles& files, const PictureSet& pictures,
                                         const PictureModel& model) {
  if (!model.composites_onto_white()) return {};
  Samples erased;
  bool any_clear = false;
  for (const std::int64_t position : pictures.white()) {
    const auto& sample = files.samples[position];
    const Tensor rgba = vision::read_image(sample.path, {vision::ImageReadMode::RGBAlpha});
    if (rgba[3].min().item<int>() == 255) continue;
    any_clear = true;
    if (model.erases(sample.path)) erased.push_back(sample);
  }
  if (any_clear && pictures.white().size() == files.samples.size())
    refuse("all the pictures", files.samples);
  if (erased.empty()) return {};
  for (std::int64_t target = 0; target < std::ssize(files.classes); ++target) {
    Samples lost = erased;
    std::erase_if(lost, [&](const auto& sample) { return sample.target != target; });
    const auto all = std::ranges::count(files.samples, target, &Samples::value_type::target);
    if (2 * std::ssize(lost) < all) continue;
    refuse(
        text("{} of the {} pictures of {}", lost.size(), all, quoted_name(files.classes[target])),
        lost);
  }
  return {text("Some pictures are blank once they are laid over white: {}, such as {}",
               erased.size(), erased[0].path.string())};
}

}  // namespace wick::cli
