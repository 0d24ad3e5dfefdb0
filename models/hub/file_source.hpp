// Where a model's files are read from. Loaders reach a source through `ModelFolder`.
#pragma once

#include <wick/models/file_system.hpp>
#include <wick/state_dict.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "models/hub/json.hpp"
#include "models/hub/stored_weights.hpp"

namespace wick::models {

class FileSource : wick::detail::Pinned {
 public:
  virtual ~FileSource() = default;

  /// The path of a file in a folder, which the other methods take and errors show.
  [[nodiscard]] virtual std::string join(std::string_view folder, std::string_view file) const = 0;
  [[nodiscard]] virtual bool has(const std::string& path) const = 0;
  /// The names in a folder. There are none if it is missing, or if the source cannot list folders.
  [[nodiscard]] virtual std::vector<std::string> names_in(const std::string& /*folder*/) const {
    return {};
  }
  /// Reads a whole file, unless it has over `limit` bytes. `kind` says in that error what it holds.
  [[nodiscard]] virtual std::string contents(const std::string& path, std::int64_t limit,
                                             std::string_view kind) const = 0;
  /// Reads a file of tensors, or the shards that an index lists.
  [[nodiscard]] virtual StateDict tensors(const std::string& path, Device device) const = 0;
  /// Reads such a file as `read_weights` does. By default, the whole file is first in memory.
  [[nodiscard]] virtual StateDict weights(const std::string& path, const PretrainedOptions& options,
                                          const MatrixRoles& roles) const;

  [[nodiscard]] Json json(const std::string& path) const {
    return Json::parse(contents(path, Json::kMaxBytes, "JSON"), path);
  }

 protected:
  static void check_limit(const std::string& path, std::int64_t bytes, std::int64_t limit,
                          std::string_view kind);
};

std::unique_ptr<const FileSource> disk_source();
/// `files` must outlive the result.
std::unique_ptr<const FileSource> file_system_source(const FileSystem& files);

}  // namespace wick::models
