// Which file a save replaces, and which files it must leave alone.
#pragma once

#include <optional>
#include <string>

namespace wick::os {

/// The file that a save to `path` makes or replaces: symbolic links are followed, so that a link
/// stays a link. It is an error if that file is read-only, is not a regular file, or belongs to a
/// Hugging Face cache.
std::string write_target(const std::string& path);

/// Renaming over a file needs no right to write it, so this checks that right. Each platform's
/// file.cpp defines it.
std::optional<std::string> why_not_replaceable(const std::string& path);

}  // namespace wick::os
