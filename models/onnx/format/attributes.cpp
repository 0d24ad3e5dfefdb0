#include "models/onnx/format/attributes.hpp"

#include <algorithm>
#include <array>

#include "models/onnx/format/declarations.hpp"
#include "models/onnx/format/fields.hpp"

namespace wick::onnx {

AttributeType attribute_type(const Message& attribute) {
  namespace number = field::attribute;
  if (const int64_t code = attribute.integer(number::kType); code != 0)
    return static_cast<AttributeType>(std::clamp<int64_t>(code, 0, UINT8_MAX));
  // In the order of the types' codes.
  constexpr std::array kFields{number::kFloat, number::kInt,    number::kString, number::kTensor,
                               number::kGraph, number::kFloats, number::kInts,   number::kStrings};
  for (std::size_t i = 0; i < kFields.size(); ++i) {
    if (attribute.has(kFields[i])) return static_cast<AttributeType>(i + 1);
  }
  // Only an empty list leaves no field.
  return AttributeType::Ints;
}

Attribute read_plain_attribute(const Message& attribute) {
  namespace number = field::attribute;
  switch (attribute_type(attribute)) {
    case AttributeType::Float: {
      const std::vector<float> values = attribute.floats(number::kFloat);
      return values.empty() ? 0.0 : values.back();
    }
    case AttributeType::Int: return attribute.integer(number::kInt);
    case AttributeType::String: return std::string(attribute.text(number::kString));
    case AttributeType::Floats: {
      const std::vector<float> values = attribute.floats(number::kFloats);
      return std::vector<double>(values.begin(), values.end());
    }
    case AttributeType::Ints: return Shape(attribute.integers(number::kInts));
    case AttributeType::Strings: {
      const std::vector<std::string_view> values = attribute.texts(number::kStrings, kMaxStrings);
      return std::vector<std::string>(values.begin(), values.end());
    }
    case AttributeType::Type:
      return static_cast<int64_t>(read_type(attribute.message(number::kTypeValue)).element_type);
    default: return Tensor();
  }
}

}  // namespace wick::onnx
