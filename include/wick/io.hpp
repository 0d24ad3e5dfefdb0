#pragma once

#include <wick/state_dict.hpp>

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace wick {

/// `select`, `strip_prefix` and `rename` apply in that order, to tensor names but not to metadata.
/// It is an error if two tensors end up with the same name.
struct LoadOptions {
  Device device = {};
  /// Memory-maps the file, copy-on-write, instead of copying it. While the tensors are alive the
  /// file may be replaced, as `save` does, but must not be modified in place.
  bool mmap = false;
  /// Loads only the tensors under this prefix, and removes it: "model" loads "model.fc.bias" as
  /// "fc.bias".
  std::string select = {};
  /// A prefix, such as "module.", to remove from the names that start with it.
  std::string strip_prefix = {};
  /// Maps old names to new ones. {"fc", "head"} also turns "fc.bias" into "head.bias". The longest
  /// match wins, and an old name that matches nothing is an error.
  std::map<std::string, std::string> rename = {};
};

/// Saves in NumPy's format for the extensions .npy and .npz, and otherwise as safetensors. Only
/// safetensors stores metadata: in NumPy's formats, any key but "format" is an error. An existing
/// file is replaced atomically, and never if it is read-only or in a Hugging Face cache.
WICK_API void save(const StateDict& tensors, const std::filesystem::path& path);

/// Reads safetensors, .npy, .npz, a PyTorch checkpoint, a TorchScript archive or an index of
/// shards, whatever the file's extension. Nested tensors get dotted names, and a file's one unnamed
/// tensor is "tensor". A pickled module gives its state dict, and float8 is widened. A checkpoint's
/// plain values go into the metadata, and its other objects are listed in `skipped`. No code in a
/// file runs.
[[nodiscard]] WICK_API StateDict load(const std::filesystem::path& path,
                                      const LoadOptions& options = {});

/// Like `load`, but reads a file's bytes from memory. It always copies them.
[[nodiscard]] WICK_API StateDict load_bytes(std::span<const std::byte> bytes,
                                            const LoadOptions& options = {});

struct TensorInfo {
  std::string name;
  /// The dtype, or nothing if Wick does not support it.
  std::optional<DType> dtype;
  /// Wick's name for the dtype, or the file's own name for one that Wick lacks.
  std::string dtype_name;
  Shape shape;
};

/// The contents of a file of tensors, without the tensors' data.
struct FileCatalog {
  /// "safetensors", "npy", "npz", "pytorch" or "shards".
  std::string format;
  std::vector<TensorInfo> tensors;
  std::map<std::string, std::string> metadata;
  /// An error message for each tensor that `load` rejects, such as one of an unknown GGUF type.
  std::vector<std::string> unsupported;
  /// The files that a shard index refers to.
  std::vector<std::filesystem::path> shards;
  /// What `load` passes over, as in `StateDict::skipped`.
  std::map<std::string, std::string> skipped;
};

/// Lists any file that `load` reads, including the parts that `load` would reject.
[[nodiscard]] WICK_API FileCatalog read_catalog(const std::filesystem::path& path);

/// Lists the tensors that `load` would return with these options, under their new names.
[[nodiscard]] WICK_API FileCatalog read_catalog(const std::filesystem::path& path,
                                                const LoadOptions& options);

/// Casts the floating-point tensors to a floating-point `dtype`. A finite value that would overflow
/// to infinity is an error, which leaves the earlier tensors cast.
WICK_API void cast_floats(StateDict& tensors, DType dtype);

/// Reads an IDX file, MNIST's format, plain or gzipped.
[[nodiscard]] WICK_API Tensor read_idx(const std::filesystem::path& path);

}  // namespace wick
