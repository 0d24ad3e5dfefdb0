// The numbers that onnx.proto gives to the fields that we read.
#pragma once

#include <cstdint>

namespace wick::onnx::field {

using Number = std::uint32_t;

namespace model {
constexpr Number kProducer = 2, kProducerVersion = 3, kGraph = 7, kOpsets = 8, kMetadata = 14;
constexpr Number kFunctions = 25;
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

namespace node {
constexpr Number kInputs = 1, kOutputs = 2, kName = 3, kType = 4, kAttributes = 5, kDomain = 7;
}

namespace attribute {
constexpr Number kName = 1, kFloat = 2, kInt = 3, kString = 4, kTensor = 5, kGraph = 6;
constexpr Number kFloats = 7, kInts = 8, kStrings = 9, kType = 20;
}  // namespace attribute

namespace tensor {
constexpr Number kDims = 1, kType = 2, kFloats = 4, kInt32s = 5, kInt64s = 7, kName = 8, kRaw = 9;
constexpr Number kDoubles = 10, kExternal = 13, kLocation = 14;
}  // namespace tensor

namespace value {
constexpr Number kName = 1, kType = 2;
// These are each inside the one before.
constexpr Number kTensorType = 1;
constexpr Number kElementType = 1, kShape = 2;
constexpr Number kDims = 1;
constexpr Number kSize = 1, kSymbol = 2;
}  // namespace value

}  // namespace wick::onnx::field
