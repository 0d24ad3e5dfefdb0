// The types that a file declares for inputs and outputs.
#pragma once

#include <wick/onnx.hpp>

#include "models/onnx/format/element_types.hpp"
#include "models/onnx/format/message.hpp"

namespace wick::onnx {

struct Declaration {
  ValueInfo info;
  /// Undefined if the file gives no type, in which case the dtype is float32.
  ElementType element_type = ElementType::Undefined;
  /// What Wick lacks to pass such a value in or out of a model, or else empty.
  std::string unsupported = {};
};

/// Reads a TypeProto. A map, or a sequence of them, is a tensor with a column for each key.
Declaration read_type(Message type);
/// Reads a ValueInfoProto.
Declaration read_declaration(const Message& value);

}  // namespace wick::onnx
