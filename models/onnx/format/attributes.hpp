// The attributes that hold neither a tensor nor a graph, and the kind of any attribute.
#pragma once

#include "models/onnx/format/message.hpp"
#include "models/onnx/program.hpp"

namespace wick::onnx {

/// These have ONNX's own codes.
enum class AttributeType : std::uint8_t {
  Float = 1,
  Int = 2,
  String = 3,
  Tensor = 4,
  Graph = 5,
  Floats = 6,
  Ints = 7,
  Strings = 8,
  Sparse = 11,
  Type = 13
};

/// Early exporters wrote no type, so then the field that is present decides.
AttributeType attribute_type(const Message& attribute);

/// An undefined tensor for a tensor, a graph, or a kind that Wick lacks.
Attribute read_plain_attribute(const Message& attribute);

}  // namespace wick::onnx
