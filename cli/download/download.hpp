#pragma once

#include <wick/models/download.hpp>

#include <filesystem>
#include <string>

namespace wick::cli {

/// Downloads a model over libcurl, with its progress on standard error, and returns its folder.
std::filesystem::path download(const std::string& model, models::DownloadOptions options);

}  // namespace wick::cli
