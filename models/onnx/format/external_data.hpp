// Where a tensor that is kept outside the model has its values.
#pragma once

#include <filesystem>
#include <optional>

#include "models/onnx/format/message.hpp"

namespace wick::onnx {

/// The file that holds a tensor's values, or nothing if the model does.
std::optional<std::string> location_of(const Message& tensor);

/// One spelling for all the locations that name the same path.
inline std::string normal_location(const std::string& location) {
  return std::filesystem::path(location).lexically_normal().string();
}

/// The "offset" or the "length" of a tensor's external data, if the file gives it.
std::optional<std::int64_t> external_number(const Message& tensor, std::string_view key);

/// The path of a location. It is an error if a symbolic link leads anywhere but into the model's
/// folder, that of the model's own link target, or the blobs of the Hugging Face cache that has it.
std::filesystem::path external_path(const std::filesystem::path& model,
                                    const std::string& location);

}  // namespace wick::onnx
