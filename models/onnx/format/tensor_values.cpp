#include "models/onnx/format/tensor_values.hpp"

#include <wick/from_values.hpp>
#include <wick/ops.hpp>

namespace wick::onnx {
namespace {

/// The payload of a packed list of integers. Half floats are listed as their bits.
std::string listed_varints(std::string_view raw, DType dtype) {
  const auto width = static_cast<std::size_t>(element_size(dtype));
  const bool extends_sign = dtype == DType::Int8 || dtype == DType::Int16 || dtype == DType::Int32;
  const std::uint64_t sign = extends_sign ? std::uint64_t{1} << (8 * width - 1) : 0;
  std::string bytes;
  for (; !raw.empty(); raw.remove_prefix(width))
    append_varint(bytes, (files::little_endian(raw.substr(0, width)) ^ sign) - sign);
  return bytes;
}

}  // namespace

std::string raw_bytes(const Slot& weight, DType dtype) {
  const Tensor values = weight.tensor.detach().to(Device::cpu());
  std::string bytes;
  // A short string may keep its bytes inside itself, where they are not aligned.
  bytes.reserve(64);
  bytes.resize(values.numel() * element_size(dtype));
  const Tensor stored = from_blob(bytes.data(), values.shape(), dtype);
  stored.copy_(values);
  // A mask is meant to be as low as it can be, but an infinite parameter would ruin the model.
  if (dtype != values.dtype() && weight.role == Role::Parameter &&
      logical_and(isinf(stored), isfinite(values)).any().item<bool>()) {
    fail(ErrorKind::Value, R"("{}" has a value that is too large for {}, its dtype in the file)",
         weight.name, dtype);
  }
  return bytes;
}

void replace_values(const Message& tensor, const Slot* weight, std::vector<Edit>& edits) {
  namespace number = field::tensor;
  const TensorHeader header(tensor);
  const bool is_raw = !tensor.text(number::kRaw).empty() || !tensor.has(header.list_field());
  const field::Number holder = is_raw ? number::kRaw : header.list_field();
  // A list may be spread over many fields. The first takes all the values.
  const std::size_t first = edits.size();
  tensor.for_each([&](const Field& each) {
    if (each.number == holder || each.number == header.list_field()) edits.push_back({each.whole});
  });
  Edit& edit = edits.at(first);
  if (weight == nullptr) {
    edit.bytes = field_header(holder, 0);
  } else if (is_raw || holder == number::kFloats || holder == number::kDoubles) {
    edit.bytes = field_header(holder, header.bytes());
    edit.rest = [weight, dtype = header.dtype] { return raw_bytes(*weight, dtype); };
    edit.rest_size = header.bytes();
  } else {
    edit.bytes =
        bytes_field(holder, listed_varints(raw_bytes(*weight, header.dtype), header.dtype));
  }
}

}  // namespace wick::onnx
