// What a file of tensors holds, and where. Each format's reader makes one without reading the
// tensors' data, and `load` and `wick inspect` start from it.
#pragma once

#include <wick/dtype.hpp>
#include <wick/error.hpp>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.hpp"

namespace wick::files {

/// For a file that is one tensor, with no name of its own.
constexpr std::string_view kUnnamed = "tensor";

/// How deep anything in a file may nest.
constexpr int kMaxNesting = 64;

/// The elements' type, as a file gives it.
struct StoredType {
  StoredType() = default;
  StoredType(DType dtype) : dtype(dtype), name(to_string(dtype)) {}
  explicit StoredType(std::string unsupported_name) : name(std::move(unsupported_name)) {}

  /// Absent if Wick lacks it.
  std::optional<DType> dtype;
  std::string name;
  bool big_endian = false;
};

/// Its reader has checked that it lies within its storage, if Wick has its dtype.
struct StoredTensor {
  std::string name;
  StoredType type;
  Shape shape;
  /// These two count elements.
  Shape strides = {};
  int64_t offset = 0;
  /// The storage is this, after `header_bytes`. Tensors with the same one share it.
  SharedExtent extent = {};
  int64_t header_bytes = 0;
  bool conjugated = false;
  bool negated = false;
};

/// A part of a file that cannot be loaded, though the rest can.
struct UnsupportedObject {
  /// Empty for the whole file.
  std::string name;
  std::string message;
};

struct Catalog {
  std::string source;
  /// "safetensors", "npy", "npz", "pytorch" or "shards".
  std::string_view format;
  std::vector<StoredTensor> tensors = {};
  std::map<std::string, std::string> metadata = {};
  std::vector<UnsupportedObject> unsupported = {};
  /// The paths of the files that an index names.
  std::vector<std::string> shards = {};
};

/// Tells the format by the content.
Catalog read_catalog(const SharedSource& source);

/// The bytes of a dense tensor. Absent if they, or its strides, would overflow.
std::optional<int64_t> dense_bytes(const Shape& shape, int64_t element_bytes);

}  // namespace wick::files
