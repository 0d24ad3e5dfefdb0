// `wick inspect` and `wick convert`.
#pragma once

#include <wick/io.hpp>
#include <wick/quantization.hpp>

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
  std::optional<Quantization> quantize;
};

void inspect(const std::string& path, bool json);
void convert(const ConvertSettings& settings);
/// Casts the tensors as the settings ask, writes them, and reports what is left out.
void write_converted(StateDict state, const ConvertSettings& settings);
/// Writes a whole model as a GGUF file.
void convert_model(const ConvertSettings& settings);

/// The files that loading `path` reads: itself and, if it is an index or is split, its parts.
std::vector<std::string> files_of_tensors(const std::string& path);

/// Whether the name ends as one of the formats that `convert` writes.
bool is_convertible_to(const std::string& path);

}  // namespace wick::cli
