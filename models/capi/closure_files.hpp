// The argument `files` of the C functions that load a pretrained model.
#pragma once

#include <wick/models/file_system.hpp>

#include <memory>

#include "capi/arguments.hpp"
#include "capi/callback.hpp"

namespace wick::capi {

/// A file system that asks a C caller's closure, as models/files.h describes.
class ClosureFiles final : public models::FileSystem {
 public:
  [[nodiscard]] std::optional<std::int64_t> size(const std::string& path) const override;
  void read(const std::string& path, std::span<std::byte> contents) const override;

  std::shared_ptr<const Callback> closure;
};

template <>
struct Converter<ClosureFiles> {
  static bool read(const wick_value& value, ClosureFiles& to) {
    if (value.kind == WICK_VALUE_HANDLE) to.closure = object_at<Callback>(value.integer);
    return value.kind == WICK_VALUE_HANDLE;
  }
};

/// As `bind_arguments`, and also binds `options.files`, which points to the result.
template <class Options, class... T>
[[nodiscard]] std::unique_ptr<const ClosureFiles> bind_with_files(wick_values values,
                                                                  Options& options,
                                                                  const Binding<T>&... bindings) {
  auto files = std::make_unique<ClosureFiles>();
  bind_arguments(values, bindings..., option("files", *files));
  options.files = files->closure ? files.get() : nullptr;
  return files;
}

}  // namespace wick::capi
