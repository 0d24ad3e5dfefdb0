#pragma once

#include <wick/state_dict.hpp>

#include <cstddef>
#include <filesystem>
#include <span>

namespace wick {

struct LoadOptions {
  Device device = {};
  /// Maps the file, copy-on-write, where the default is to copy it. The file may then be replaced,
  /// as `save` does, but must not be changed in place while the tensors live.
  bool mmap = false;
};

/// Writes a safetensors file. It takes the place of an older one only when it is complete.
WICK_API void save(const StateDict& tensors, const std::filesystem::path& path);

/// Reads a safetensors file.
[[nodiscard]] WICK_API StateDict load(const std::filesystem::path& path,
                                      const LoadOptions& options = {});

/// Reads the bytes of a safetensors file. It always copies them.
[[nodiscard]] WICK_API StateDict load_bytes(std::span<const std::byte> bytes,
                                            const LoadOptions& options = {});

/// Reads an IDX file, MNIST's format, plain or gzipped.
[[nodiscard]] WICK_API Tensor read_idx(const std::filesystem::path& path);

}  // namespace wick
