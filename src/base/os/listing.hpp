// Lists folders. GCC's `directory_iterator` would end the process if an allocation failed.
#pragma once

#include <filesystem>
#include <vector>

#include "base/os/folder.hpp"

namespace wick::os {

/// The names in a folder. Like `directory_iterator`, it throws a `filesystem_error` on failure.
inline std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder) {
  std::error_code error;
  const std::vector<std::string> names = names_in_folder(folder.string(), error);
  if (error) throw std::filesystem::filesystem_error("cannot list the folder", folder, error);
  return {names.begin(), names.end()};
}

/// The paths of all files and folders below a folder, relative to it. It follows no link.
inline std::vector<std::filesystem::path> list_tree(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths = list_folder(folder);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (!is_directory(symlink_status(folder / paths[i]))) continue;
    for (const auto& name : list_folder(folder / paths[i])) paths.push_back(paths[i] / name);
  }
  return paths;
}

}  // namespace wick::os
