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

struct TensorInfo {
  std::string name;
  /// Absent if Wick lacks the dtype.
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
  /// An error message for each object that `load` rejects, such as an instance of a pickled class.
  std::vector<std::string> unsupported;
  /// The files that a shard index refers to.
  std::vector<std::filesystem::path> shards;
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
