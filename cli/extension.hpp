#pragma once

#include <filesystem>
#include <string>

namespace wick::cli {

/// The file's extension in lower case, with its dot.
inline std::string extension_of(const std::filesystem::path& file) {
  std::string extension = file.extension().string();
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return extension;
}

}  // namespace wick::cli
