#pragma once

#include <filesystem>

namespace wick::vision {

/// Refuses a picture in a format that Wick lacks. A file that is named as PNG, JPEG or WebP is not
/// opened.
void check_picture_format(const std::filesystem::path& picture);

}  // namespace wick::vision
