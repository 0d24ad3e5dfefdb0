// The numbers that onnx.proto gives to the fields that we read.
#pragma once

#include <cstdint>

namespace wick::onnx::field {

using Number = std::uint32_t;

namespace model {
constexpr Number kIrVersion = 1, kProducer = 2, kProducerVersion = 3, kGraph = 7, kOpsets = 8;
constexpr Number kMetadata = 14, kFunctions = 25;
}  // namespace model

namespace opset {
constexpr Number kDomain = 1, kVersion = 2;
}

namespace entry {
constexpr Number kKey = 1, kValue = 2;
}

namespace graph {
constexpr Number kNodes = 1, kInitializers = 5, kInputs = 11, kOutputs = 12, kSparse = 15;
}

namespace function {
constexpr Number kName = 1, kInputs = 4, kOutputs = 5, kNodes = 7, kOpsets = 9, kDomain = 10;
constexpr Number kDefaults = 11, kOverload = 13;
}  // namespace function

namespace node {
constexpr Number kInputs = 1, kOutputs = 2, kName = 3, kType = 4, kAttributes = 5, kDomain = 7;
constexpr Number kOverload = 8;
}  // namespace node

namespace attribute {
constexpr Number kName = 1, kFloat = 2, kInt = 3, kString = 4, kTensor = 5, kGraph = 6;
constexpr Number kFloats = 7, kInts = 8, kStrings = 9, kTypeValue = 14, kType = 20;
constexpr Number kReference = 21, kSparse = 22;
}  // namespace attribute

namespace tensor {
constexpr Number kDims = 1, kType = 2, kFloats = 4, kInt32s = 5, kStrings = 6, kInt64s = 7;
constexpr Number kName = 8, kRaw = 9, kDoubles = 10, kUInt64s = 11, kExternal = 13, kLocation = 14;
}  // namespace tensor

namespace sparse {
constexpr Number kValues = 1, kIndices = 2, kDims = 3;
}

namespace value {
constexpr Number kName = 1, kType = 2;
// The kinds of type.
constexpr Number kTensorType = 1, kSequenceType = 4, kMapType = 5, kOptionalType = 9;
// What a sequence or an optional holds, and what a map does.
constexpr Number kItemType = 1, kMappedType = 2;
// These are each inside the one before, starting in a tensor's type.
constexpr Number kElementType = 1, kShape = 2;
constexpr Number kDims = 1;
constexpr Number kSize = 1, kSymbol = 2;
}  // namespace value

}  // namespace wick::onnx::field
