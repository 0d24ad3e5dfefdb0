// Finds data that laying it over white erases, such as white ink on a clear background.
#pragma once

#include <string>
#include <vector>

#include "train/picture_files.hpp"
#include "train/picture_set.hpp"

namespace wick::cli {

/// It is an error if all pictures come out blank, or if half of a class's lose what they show. For
/// fewer than that, the result is a note.
std::vector<std::string> check_not_blank(const PictureFiles& files, const PictureSet& pictures,
                                         const PictureModel& model);

}  // namespace wick::cli
