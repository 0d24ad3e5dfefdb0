// Encodes a weight's values as a file has them.
#pragma once

#include "models/onnx/format/edits.hpp"
#include "models/onnx/format/stored_tensors.hpp"

namespace wick::onnx {

/// The bytes of `raw_data` or external data. It is an error if a value is too large for the dtype.
std::string raw_bytes(const Slot& weight, DType dtype);

/// Adds the edits that put a weight's values into a TensorProto, in the field that has the old
/// ones. With no weight, that field is left empty. The weight must outlive the edits.
void replace_values(const Message& tensor, const Slot* weight, std::vector<Edit>& edits);

}  // namespace wick::onnx
