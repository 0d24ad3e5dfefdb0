// Detects images that compositing onto white erases, such as white ink on a transparent background.
#pragma once

#include <string>
#include <vector>

#include "train/picture_files.hpp"
#include "train/picture_set.hpp"

namespace wick::cli {

/// Throws if all the images come out blank, or if half of one class's images are erased. For fewer
/// than that, it returns a warning.
std::vector<std::string> check_not_blank(const PictureFiles& files, const PictureSet& pictures,
                                         const PictureModel& model);

}  // namespace wick::cli
