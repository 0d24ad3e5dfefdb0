// Tensors, from a model's own bytes and from the files beside it.
#pragma once

#include <wick/onnx.hpp>

#include "io/source.hpp"
#include "models/onnx/format/message.hpp"

namespace wick::onnx {

/// The file that holds a tensor's values, or nothing if the model does.
std::optional<std::string> location_of(const Message& tensor);

class StoredTensors {
 public:
  /// `bytes` are all of `model`. Both must outlive this, as must the options.
  StoredTensors(const files::Source& model, std::string_view bytes, const LoadOptions& options)
      : model_(model), bytes_(bytes), options_(options) {}

  /// Nothing is allocated until the file is known to have that much.
  Tensor read(const Message& tensor, DType dtype);

 private:
  struct ExternalFile {
    std::unique_ptr<files::Source> source;
    int64_t bytes_read = 0;
  };

  ExternalFile& open(const std::string& location);
  Tensor read_external(const Message& tensor, const std::string& location, const Shape& shape,
                       DType dtype);

  const files::Source& model_;
  std::string_view bytes_;
  const LoadOptions& options_;
  std::map<std::string, ExternalFile> external_;
};

}  // namespace wick::onnx
