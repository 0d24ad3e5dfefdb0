// Reads and writes plain files, with the same checks and errors as `load` and `save`.
#pragma once

#include <wick/api.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace wick {

/// Reads a regular file, or its first `max_bytes` if it is longer. A pipe is an error.
[[nodiscard]] WICK_API std::string read_file(const std::filesystem::path& path,
                                             std::int64_t max_bytes = INT64_MAX);

/// Replaces the file atomically: after a crash it has either the old content or the new. A
/// read-only file, or one in a Hugging Face cache, is an error.
WICK_API void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Throws if `write_file` or `save` could not create or replace the file, and changes nothing. Call
/// it before a long computation whose result will be saved there.
WICK_API void check_writable(const std::filesystem::path& path);

}  // namespace wick
