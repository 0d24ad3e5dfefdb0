// The names, dtypes and locations of a file's tensors. Each format's reader builds a catalog
// without reading the tensors' data, and `load` and the public `read_catalog` start from it.
#pragma once

#include <wick/dtype.hpp>
#include <wick/error.hpp>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/float8.hpp"
#include "io/source.hpp"

namespace wick::files {

using detail::Float8;

struct AffineTensor;
struct GgufTensor;

/// The name given to the tensor in a file that holds only one, with no name of its own.
constexpr std::string_view kUnnamed = "tensor";

/// Starts the description of each item that is passed over although it stands for weights.
constexpr std::string_view kUnreadable = "an unreadable ";

/// How deep anything in a file may nest.
constexpr int kMaxNesting = 64;

/// The elements' type, as a file gives it.
struct StoredType {
  StoredType() = default;
  StoredType(DType dtype) : dtype(dtype), name(to_string(dtype)) {}
  /// It loads as bfloat16, the narrowest dtype that holds every value of each format.
  StoredType(Float8 format);
  explicit StoredType(std::string unsupported_name) : name(std::move(unsupported_name)) {}

  /// The size of an element in the file, or 1 if Wick lacks the type.
  [[nodiscard]] int64_t element_bytes() const {
    return dtype && !float8 ? element_size(*dtype) : 1;
  }

  /// What it loads as. Absent if Wick lacks it.
  std::optional<DType> dtype;
  std::optional<Float8> float8;
  std::string name;
  bool big_endian = false;
};

/// The format's reader has checked that the tensor fits in its storage, if Wick supports the dtype.
struct StoredTensor {
  std::string name;
  StoredType type;
  Shape shape;
  /// The strides and the offset count elements, not bytes.
  Shape strides = {};
  int64_t offset = 0;
  /// The storage starts `header_bytes` into this extent. Tensors with the same extent share a
  /// storage.
  SharedExtent extent = {};
  int64_t header_bytes = 0;
  bool conjugated = false;
  bool negated = false;
  /// Set for a quantized tensor of a GGUF file, which loads as float32.
  std::shared_ptr<const GgufTensor> quantized = {};
  /// Set for a quantized tensor of PyTorch's, which loads as float32 and has no extent of its own.
  std::shared_ptr<const AffineTensor> affine = {};
};

/// Integer codes that stand for (code - zero point) * scale.
struct AffineTensor {
  StoredTensor codes;
  double scale = 1;
  int64_t zero_point = 0;
  /// If there is an axis, each channel along it has its own scale and zero point instead.
  std::optional<std::size_t> axis = {};
  StoredTensor scales = {};
  StoredTensor zero_points = {};
};

/// A part of a file that cannot be loaded, though the rest can.
struct UnsupportedObject {
  /// Empty for the whole file.
  std::string name;
  std::string message;
};

struct Catalog {
  std::string source;
  /// "safetensors", "npy", "npz", "pytorch", "gguf" or "shards".
  std::string_view format;
  std::vector<StoredTensor> tensors = {};
  std::map<std::string, std::string> metadata = {};
  std::vector<UnsupportedObject> unsupported = {};
  /// The paths of the files that an index names, or of a split GGUF file's later parts.
  std::vector<std::string> shards = {};
  /// What is passed over, by its name.
  std::map<std::string, std::string> skipped = {};
};

/// Detects the format from the content.
Catalog read_catalog(const SharedSource& source);

/// The bytes of a dense tensor in a file. Absent if its size or strides would overflow once loaded.
std::optional<int64_t> dense_bytes(const Shape& shape, const StoredType& type);

}  // namespace wick::files
