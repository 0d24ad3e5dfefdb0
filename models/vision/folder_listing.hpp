// Finds the pictures in folders.
#pragma once

#include <filesystem>
#include <vector>

namespace wick::vision {

/// Each list is sorted, and lacks what is hidden.
struct FolderListing {
  std::vector<std::filesystem::path> folders;
  /// In any format, those that Wick lacks too.
  std::vector<std::filesystem::path> pictures;
};

FolderListing list_folder(const std::filesystem::path& folder);

/// A folder's own pictures, and then those of each subfolder in turn, at any depth.
std::vector<std::filesystem::path> pictures_below(const std::filesystem::path& folder);

/// Refuses a picture in a format that Wick lacks. A file that is named as PNG or JPEG is not
/// opened.
void check_picture_format(const std::filesystem::path& picture);

}  // namespace wick::vision
