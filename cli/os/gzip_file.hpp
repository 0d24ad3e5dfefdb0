#pragma once

#include <zlib.h>

#include <filesystem>

namespace wick::cli {

/// Opens a file for `gzread`. On failure it returns null and sets `errno`.
inline gzFile open_gzip(const std::filesystem::path& path) {
#ifdef _WIN32
  return gzopen_w(path.c_str(), "rb");
#else
  return gzopen(path.c_str(), "rbe");
#endif
}

}  // namespace wick::cli
