// `wick inspect` and `wick convert`.
#pragma once

#include <wick/io.hpp>

#include <optional>
#include <string>
#include <vector>

namespace wick::cli {

struct ConvertSettings {
  std::string in;
  std::string out;
  LoadOptions options;
  /// For the floating tensors.
  std::optional<DType> dtype;
};

void inspect(const std::string& path, bool json);
void convert(const ConvertSettings& settings);

/// The files that loading `path` reads: itself and, if it is an index, its shards.
std::vector<std::string> files_of_tensors(const std::string& path);

/// Whether the name ends as one of the formats that `convert` writes.
bool is_convertible_to(const std::string& path);

}  // namespace wick::cli
