// Reads MNIST's kind of pictures, and their labels. Pictures are [N, 28, 28] bytes.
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

bool has_idx_files(const std::filesystem::path& folder);

/// `part` is "train" or "t10k".
Examples read_examples(const std::filesystem::path& folder, const std::string& part);

/// The files do not name their classes, so this goes by the folder's name.
std::vector<std::string> class_names_for(const std::filesystem::path& folder);

/// From an IDX, PGM, PNG or JPEG file, told apart by content. The last two are resized.
Tensor read_pictures(const std::filesystem::path& file);

}  // namespace wick::cli
