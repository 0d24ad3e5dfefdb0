// Infers each image's class, and the train/test split, from a folder's layout.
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

/// `root` has a subfolder for each class, or "train" and "test" folders that do. An ambiguous
/// layout is an error, unless `skip_layout_checks` is set for a resumed run. The folder `out` and
/// those of earlier results do not count as classes.
PictureFiles list_pictures(const std::filesystem::path& root, double test_share,
                           const std::filesystem::path& out, bool skip_layout_checks);

}  // namespace wick::cli
