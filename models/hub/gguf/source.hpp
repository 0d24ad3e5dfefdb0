#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "models/hub/file_source.hpp"

namespace wick::models::gguf {

/// The file of such a folder that has the key general.name, as a JSON string or null.
inline constexpr std::string_view kNameFile = "general.name.json";

/// Whether a name ends in ".gguf", in either case.
bool has_extension(std::string_view name);

/// Presents a GGUF file as a folder with transformers' files, which are made when they are read.
/// The file is on the disk, unless `files` is given.
std::unique_ptr<const FileSource> folder_source(const std::string& path, const FileSystem* files);

}  // namespace wick::models::gguf
