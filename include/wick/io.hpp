#pragma once

#include <wick/state_dict.hpp>

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>

namespace wick {

/// `select`, `strip_prefix` and `rename` apply in that order, and to tensors only. It is an error
/// if two end up with one name.
struct LoadOptions {
  Device device = {};
  /// Maps the file, copy-on-write, where the default is to copy it. The file may then be replaced,
  /// as `save` does, but must not be changed in place while the tensors live.
  bool mmap = false;
  /// Reads only one part of the file: "model" gives "model.fc.bias" as "fc.bias".
  std::string select = {};
  /// Taken off the names that start with it, such as "module.".
  std::string strip_prefix = {};
  /// From old names to new. {"fc", "head"} also turns "fc.bias" into "head.bias". The longest match
  /// wins, and an old name that matches nothing is an error.
  std::map<std::string, std::string> rename = {};
};

/// Writes NumPy's format for the extensions .npy and .npz, and otherwise safetensors, which alone
/// holds metadata: for the others, any key but "format" is an error. The file takes the place of an
/// older one only when it is complete, and never of a read-only one or one in a Hugging Face cache.
WICK_API void save(const StateDict& tensors, const std::filesystem::path& path);

/// Reads safetensors, .npy, .npz, a PyTorch checkpoint or an index of shards, whatever the file's
/// extension. Nested tensors get dotted names, and a file's one unnamed tensor is "tensor". A
/// checkpoint's other values go into the metadata. No code in a pickle runs.
[[nodiscard]] WICK_API StateDict load(const std::filesystem::path& path,
                                      const LoadOptions& options = {});

/// `load` from the bytes of a file. It always copies them.
[[nodiscard]] WICK_API StateDict load_bytes(std::span<const std::byte> bytes,
                                            const LoadOptions& options = {});

/// Reads an IDX file, MNIST's format, plain or gzipped.
[[nodiscard]] WICK_API Tensor read_idx(const std::filesystem::path& path);

}  // namespace wick
