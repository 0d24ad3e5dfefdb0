#pragma once

#include <wick/models/pretrained.hpp>
#include <wick/state_dict.hpp>

#include <memory>
#include <optional>
#include <string>

#include "models/hub/cache.hpp"
#include "models/hub/file_source.hpp"
#include "models/hub/json.hpp"

namespace wick::models {

/// The files of one pretrained model.
class ModelFolder {
 public:
  /// `name` is a folder, a GGUF file or an ONNX file in `files`, or if that is null, as for
  /// `find_model`. An error for a missing file says how to download `needed`.
  ModelFolder(std::string_view name, const FileSystem* files,
              Download needed = Download::Everything);

  /// Whether it is the cache's copy of a model on the hub, which may lack some of the files.
  [[nodiscard]] bool is_cached() const { return is_cached_; }
  [[nodiscard]] bool is_gguf() const { return is_gguf_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const FileSource& source() const { return *source_; }
  /// The name by which a loader with the same `files` finds the model in a folder inside this one.
  /// `folder` ends in a slash.
  [[nodiscard]] std::string subfolder(std::string_view folder) const;

  /// Leaving out a file of settings would change results in silence. So it is an error if a cached
  /// copy lacks one that the model is known to have.
  [[nodiscard]] bool has(std::string_view file) const;
  /// A missing file is an error, which says how to download it if the model is from the hub.
  [[nodiscard]] std::string path(std::string_view file) const;
  [[nodiscard]] Json json(std::string_view file) const { return source_->json(path(file)); }
  [[nodiscard]] std::vector<std::string> names_in(std::string_view subfolder) const {
    return source_->names_in(source_->join(folder_, subfolder));
  }
  /// If a cached copy lacks a chat template that the model has, the error to give on using one.
  [[nodiscard]] std::optional<std::string> missing_chat_template() const;
  /// Null if there is no such file.
  [[nodiscard]] Json optional_json(std::string_view file) const;

  /// The path of the ONNX file that the name gave, or empty. The folder is then that file's
  /// model's.
  [[nodiscard]] const std::string& named_onnx() const { return onnx_; }
  /// A sentence to follow an error, which lists the folder's ONNX files. It is empty without any.
  [[nodiscard]] std::string onnx_advice() const;
  /// Whether it has a file of weights, or an index, in a format that `weights` reads.
  [[nodiscard]] bool has_weights() const;
  /// From safetensors if there are any, or else from PyTorch's format, whole or in shards.
  [[nodiscard]] StateDict weights(const PretrainedOptions& options,
                                  const MatrixRoles& roles = {}) const;

 private:
  [[noreturn]] void report_missing(std::string_view file) const;
  /// The files that the model has on the hub, as far as the cache knows.
  [[nodiscard]] Listing listing() const;
  /// The first shard that an index lists and the folder lacks.
  [[nodiscard]] std::optional<std::string> missing_shard(std::string_view index) const;
  [[nodiscard]] std::string weights_path() const;

  std::string name_;
  std::string folder_;
  bool is_cached_;
  bool is_gguf_;
  std::unique_ptr<const FileSource> source_;
  std::string onnx_;
  Download needed_;
};

}  // namespace wick::models
