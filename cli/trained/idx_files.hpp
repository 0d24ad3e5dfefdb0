// Reads images in MNIST's format, as uint8 [N, 28, 28], and their labels.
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
  std::filesystem::path pictures_file;
  std::filesystem::path labels_file;
};

bool has_idx_files(const std::filesystem::path& folder);

/// `part` is "train" or "t10k".
Examples read_examples(const std::filesystem::path& folder, const std::string& part);

/// The files do not name their classes, so Fashion-MNIST is known by its first training labels.
/// Runs of picture format 1 go by the folder's path.
std::vector<std::string> class_names_for(const Examples& training, int format);

/// From an IDX, PGM, PNG, JPEG or WebP file, told apart by content. The last three are resized.
Tensor read_pictures(const std::filesystem::path& file);

}  // namespace wick::cli
