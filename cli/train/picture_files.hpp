// Tells from a folder's layout which pictures are of which class, and which are for the test.
#pragma once

#include <wick/vision/image_folder.hpp>

#include <filesystem>
#include <string>
#include <vector>

#include "train/split.hpp"

namespace wick::cli {

struct PictureFiles {
  std::vector<std::string> classes;
  std::vector<vision::ImageFolder::Sample> samples;
  /// Positions in `samples`.
  Split split;
  /// Sentences on where the test pictures are from, and on pictures that are not used.
  std::vector<std::string> notes = {};
};

/// A folder with a subfolder for each class, or with "train" and "test" folders of that kind. What
/// could be either is an error, unless a stored run has settled it. The folder `out`, and those of
/// earlier results, are no classes.
PictureFiles list_pictures(const std::filesystem::path& root, double test_share,
                           const std::filesystem::path& out, bool skip_layout_checks);

}  // namespace wick::cli
