// Reads pictures and their labels. Pictures are [N, 28, 28] bytes.
#pragma once

#include <wick/tensor.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace wick::cli {

struct Examples {
  Tensor pictures;
  /// int64.
  Tensor labels;
};

/// `part` is "train" or "t10k".
Examples read_examples(const std::filesystem::path& folder, const std::string& part);

/// The files do not name their classes, so this goes by the folder's name.
std::vector<std::string> class_names_for(const std::filesystem::path& folder);

/// From a PGM or an IDX file, told apart by content.
Tensor read_pictures(const std::filesystem::path& file);

}  // namespace wick::cli
