// Tensors, from a model's own bytes and from the files beside it.
#pragma once

#include "models/onnx/format/fields.hpp"
#include "models/onnx/format/model_file.hpp"
#include "models/onnx/format/origin.hpp"

namespace wick::onnx {

/// A TensorProto's type and shape.
struct TensorHeader {
  /// The type must have a dtype. A shape too large to count in bytes is an error.
  TensorHeader(ElementType type, const std::vector<int64_t>& sizes);
  explicit TensorHeader(const Message& tensor);

  /// What `raw_data` or external data takes.
  [[nodiscard]] int64_t bytes() const;
  /// The field that lists the values of this type, where there is no `raw_data`.
  [[nodiscard]] field::Number list_field() const;

  ElementType type;
  DType dtype;
  Shape shape;
};

/// Nothing is allocated until the file is known to have that much.
class StoredTensors {
 public:
  /// The arguments must outlive this. The external data that it reads is noted in the origin.
  StoredTensors(const ModelFile& file, const LoadOptions& options, Program& program)
      : file_(file), options_(options), program_(program) {}

  /// Returns a constant. It has no tensor if Wick lacks its type, which the program then records.
  Slot read(const Message& tensor);
  /// The same for a SparseTensorProto, which becomes dense.
  Slot read_sparse(const Message& sparse);

 private:
  struct ExternalFile {
    std::unique_ptr<files::Source> source;
    /// Its bytes, if the caller gave them.
    std::optional<std::span<const std::byte>> given;
    int64_t bytes_read = 0;
  };

  Tensor read_numbers(const Message& tensor, const TensorHeader& header);
  ExternalFile& open(const std::string& location);
  Tensor read_external(const Message& tensor, const std::string& location,
                       const TensorHeader& header);

  const ModelFile& file_;
  const LoadOptions& options_;
  Program& program_;
  std::map<std::string, ExternalFile> external_;
  int64_t dense_bytes_ = 0;
};

}  // namespace wick::onnx
