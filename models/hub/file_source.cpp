#include "models/hub/file_source.hpp"

#include <wick/io.hpp>

#include <filesystem>

#include "base/fail.hpp"
#include "base/os/file.hpp"
#include "base/os/folder.hpp"
#include "io/lazy_tensor.hpp"

namespace wick::models {
namespace {

class DiskSource final : public FileSource {
 public:
  std::string join(std::string_view folder, std::string_view file) const override {
    return (std::filesystem::path(folder) / file).string();
  }

  bool has(const std::string& path) const override {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
  }

  std::vector<std::string> names_in(const std::string& folder) const override {
    std::error_code ignored;
    return os::names_in_folder(folder, ignored);
  }

  std::string contents(const std::string& path, std::int64_t limit,
                       std::string_view kind) const override {
    const os::InputFile file(path);
    check_limit(path, file.size(), limit, kind);
    std::string bytes(file.size(), ' ');
    file.read_at(0, bytes.data(), file.size());
    return bytes;
  }

  StateDict tensors(const std::string& path, Device device) const override {
    StateDict state = load(path, {device});
    files::refuse_skipped_weights(path, state.skipped);
    return state;
  }

  StateDict weights(const std::string& path, const PretrainedOptions& options,
                    const MatrixRoles& roles) const override {
    if (!wanted_format(options)) return FileSource::weights(path, options, roles);
    return read_weights(stored_weights(files::open_tensors(path)), path, options, roles);
  }
};

}  // namespace

StateDict FileSource::weights(const std::string& path, const PretrainedOptions& options,
                              const MatrixRoles& roles) const {
  StateDict state = tensors(path, options.device);
  if (wanted_format(options) || has_blocks(state))
    return read_weights(stored_weights(state), path, options, roles);
  if (options.dtype) cast_floats(state, *options.dtype);
  return state;
}

void FileSource::check_limit(const std::string& path, std::int64_t bytes, std::int64_t limit,
                             std::string_view kind) {
  if (bytes > limit)
    fail(ErrorKind::Format, "{} has {} bytes, and the limit for {} is {}", path, bytes, kind,
         limit);
}

std::unique_ptr<const FileSource> disk_source() { return std::make_unique<DiskSource>(); }

}  // namespace wick::models
