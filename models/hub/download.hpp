#pragma once

#include <wick/models/download.hpp>

#include <string>
#include <vector>

#include "models/hub/json.hpp"

namespace wick::models {

/// What a download must ask the layers above this one.
struct NetworkReaders {
  /// As `FileChoice::is_built_in`.
  bool (*is_built_in)(const Json& config);
  /// The external data of an ONNX file, relative to its folder.
  std::vector<std::string> (*external_files)(const std::filesystem::path& file);
};

/// Implements the public `download`.
std::filesystem::path download(std::string_view name, Transport& transport,
                               const DownloadOptions& options, const NetworkReaders& readers);

}  // namespace wick::models
