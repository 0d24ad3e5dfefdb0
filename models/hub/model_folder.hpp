#pragma once

#include <wick/models/pretrained.hpp>
#include <wick/state_dict.hpp>

#include <string>

#include "models/hub/json.hpp"

namespace wick::models {

/// The files of one pretrained model.
class ModelFolder {
 public:
  /// `name` is as for `find_model`.
  explicit ModelFolder(std::string_view name);

  [[nodiscard]] bool has(std::string_view file) const;
  /// A missing file is an error, which says how to download it if the model is from the hub.
  [[nodiscard]] std::filesystem::path path(std::string_view file) const;
  [[nodiscard]] Json json(std::string_view file) const { return Json::read(path(file)); }
  /// Null if there is no such file.
  [[nodiscard]] Json optional_json(std::string_view file) const;

  /// From safetensors if there are any, or else from PyTorch's format, whole or in shards.
  [[nodiscard]] StateDict weights(const PretrainedOptions& options) const;

 private:
  std::string name_;
  std::filesystem::path folder_;
};

}  // namespace wick::models
