// GGUF, llama.cpp's format: typed metadata, a list of tensors, and then their aligned data.
#pragma once

#include <wick/tensor.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/gguf/types.hpp"
#include "io/gguf/value.hpp"
#include "io/source.hpp"

namespace wick::files {

constexpr std::string_view kGgufMagic = "GGUF";
/// The tensors' data is aligned to this, unless the metadata says otherwise.
constexpr int64_t kGgufAlignment = 32;

struct GgufTensor {
  /// Returns rows of the first dimension as they are stored. Those of a quantized type are uint8.
  [[nodiscard]] Tensor stored_rows(int64_t first, int64_t count) const;
  /// As `stored_rows`, but a quantized type is dequantized to float32.
  [[nodiscard]] Tensor rows(int64_t first, int64_t count) const;

  std::string name;
  GgufType type;
  /// It has at least one dimension, and the outermost comes first. The file has the other order.
  Shape shape;
  SharedSource source;
  int64_t offset;
  int64_t bytes;
};

struct GgufFile {
  GgufMetadata metadata;
  std::vector<GgufTensor> tensors;
  /// The name of each tensor whose type Wick cannot read, and an error message for it.
  std::vector<std::pair<std::string, std::string>> unsupported;
  /// The paths of a split file's parts after the first.
  std::vector<std::string> later_parts;
};

using SourceOpener = std::function<SharedSource(const std::string& path)>;

/// Reads and checks everything but the tensors' data. `open` gives the later parts of a split file.
GgufFile read_gguf(const SharedSource& source, const SourceOpener& open);

/// The paths of all parts, if `first` ends as the first part of a split file does, or else itself.
std::vector<std::string> gguf_parts(const std::string& first);

struct GgufOutput {
  std::string name;
  GgufType type;
  Shape shape;
  /// Makes what `GgufTensor::stored_rows` would return, so that one tensor at a time is in memory.
  std::function<Tensor()> data;
};

/// Writes a file of version 3, atomically.
void write_gguf(const std::string& path, const GgufMetadata& metadata,
                const std::vector<GgufOutput>& tensors);

}  // namespace wick::files
