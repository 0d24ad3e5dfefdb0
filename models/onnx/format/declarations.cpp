#include "models/onnx/format/declarations.hpp"

#include <algorithm>

#include "base/sizes.hpp"
#include "base/text.hpp"
#include "models/onnx/format/fields.hpp"

namespace wick::onnx {
namespace {

std::vector<Dimension> read_dimensions(const Message& shape) {
  std::vector<Dimension> dimensions;
  for (const Message& dim : shape.messages(field::value::kDims)) {
    if (dimensions.size() == kMaxRank) damaged(text("a shape has over {} sizes", kMaxRank));
    const int64_t size = dim.has(field::value::kSize) ? dim.integer(field::value::kSize) : -1;
    dimensions.push_back(
        {std::max<int64_t>(size, -1), std::string(dim.text(field::value::kSymbol))});
  }
  return dimensions;
}

}  // namespace

Declaration read_type(Message type) {
  namespace number = field::value;
  const auto unwrap = [&](field::Number kind, field::Number inner) {
    const bool is_that_kind = type.has(kind);
    if (is_that_kind) type = type.message(kind).message(inner);
    return is_that_kind;
  };
  Declaration declared;
  declared.info.is_optional = unwrap(number::kOptionalType, number::kItemType);
  const bool is_sequence = unwrap(number::kSequenceType, number::kItemType);
  const bool is_map = unwrap(number::kMapType, number::kMappedType);
  declared.info.is_sequence = is_sequence && !is_map;
  if (!type.has(number::kTensorType)) {
    if (!type.bytes().empty()) declared.unsupported = "sparse, opaque or nested inputs and outputs";
    return declared;
  }
  const Message tensor = type.message(number::kTensorType);
  const int64_t code = tensor.integer(number::kElementType);
  if (code != 0 && !dtype_from(code)) declared.unsupported = unsupported_dtype(code);
  declared.element_type = element_type_from(code);
  declared.info.dtype = dtype_from(code).value_or(DType::Float32);
  if (!is_map && tensor.has(number::kShape))
    declared.info.shape = read_dimensions(tensor.message(number::kShape));
  return declared;
}

Declaration read_declaration(const Message& value) {
  Declaration declared = read_type(value.message(field::value::kType));
  declared.info.name = value.text(field::value::kName);
  return declared;
}

}  // namespace wick::onnx
