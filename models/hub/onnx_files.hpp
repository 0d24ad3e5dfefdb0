// Where a model keeps its ONNX files. Paths have slashes, and a folder's is empty or ends in one.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

using HasFile = std::function<bool(const std::string&)>;

/// Whether a name ends in ".onnx", in either case.
bool is_onnx_name(std::string_view name);

/// The folder that a path is in.
inline std::string folder_of_path(std::string_view path) {
  return std::string(path.substr(0, path.rfind('/') + 1));
}

/// Whether a folder has a file with the vocabulary of a tokenizer.
bool has_tokenizer(const std::string& folder, const HasFile& has);

/// The folder with the tokenizer and the settings for an ONNX file: its own, or the one above.
std::string model_folder_of_onnx(std::string_view file, const HasFile& has);

/// The file that exporters write a text model's unquantized network to, if the model has it.
std::optional<std::string> default_onnx_file(const HasFile& has);

/// A sentence to follow an error, or nothing if none of the paths is an ONNX file.
std::string onnx_advice(std::vector<std::string> paths);

}  // namespace wick::models
