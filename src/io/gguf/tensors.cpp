// Reads the data of a GGUF file's tensors, and lists them for `load`.
#include <wick/ops/view.hpp>
#include <wick/text.hpp>

#include "base/fail.hpp"
#include "base/for_models.hpp"
#include "io/bytes.hpp"
#include "io/filling.hpp"
#include "io/formats.hpp"
#include "io/gguf/file.hpp"

namespace wick::files {

WICK_FOR_MODELS Tensor GgufTensor::stored_rows(int64_t first, int64_t count) const {
  Shape part = shape;
  part[0] = count;
  const int64_t last = std::ssize(part) - 1;
  if (!type.dtype) part[last] = part[last] / type.weights * type.bytes;
  const int64_t skipped = first == 0 ? 0 : shape.numel() / shape[0] * first;
  return filled_tensor(part, type.dtype.value_or(DType::UInt8), [&](std::span<std::byte> to) {
    source->read(offset + skipped / type.weights * type.bytes, to);
  });
}

WICK_FOR_MODELS Tensor GgufTensor::rows(int64_t first, int64_t count) const {
  Tensor stored = stored_rows(first, count);
  if (type.dtype) return stored;
  Shape part = shape;
  part[0] = count;
  if (type.format && stored.numel() > 0) {
    const Tensor matrix = view(stored, {-1, stored.size(-1)});
    return view(dequantize_blocks(interleave_blocks(matrix, *type.format), *type.format), part);
  }
  return filled_tensor(part, DType::Float32, [&](std::span<std::byte> to) {
    const auto* blocks = reinterpret_cast<const std::uint8_t*>(bytes_of(stored).data());
    auto* weights = reinterpret_cast<float*>(to.data());
    for (int64_t i = 0; i < stored.numel() / type.bytes; ++i)
      type.dequantize(blocks + i * type.bytes, weights + i * type.weights);
  });
}

Catalog read_gguf_catalog(const SharedSource& source) {
  // A longer list, such as a vocabulary, is only counted.
  constexpr int64_t kMostListed = 64;
  GgufFile file = read_gguf(source, [&](const std::string& path) {
    if (!source->is_file())
      fail(ErrorKind::Value, "{} is a split file, whose parts only its path can find",
           source->name());
    return std::make_shared<Source>(path, source->mapping() != nullptr);
  });
  Catalog catalog{source->name(), "gguf"};
  catalog.shards = std::move(file.later_parts);
  for (const auto& [key, value] : file.metadata) {
    const bool is_text = value.kind == GgufValue::Kind::String && !value.is_list;
    std::string shown =
        is_text ? replace_invalid_utf8(value.strings()[0]) : value.json(kMostListed);
    if (!is_text && shown.starts_with('"')) shown = shown.substr(1, shown.size() - 2);
    catalog.metadata[key] = std::move(shown);
  }
  for (auto& [name, message] : file.unsupported)
    catalog.unsupported.push_back({std::move(name), std::move(message)});
  for (const GgufTensor& x : file.tensors) {
    StoredTensor stored{x.name, x.type.dtype.value_or(DType::Float32), x.shape};
    stored.type.name = x.type.name;
    stored.strides = contiguous_strides(x.shape);
    stored.extent = std::make_shared<Extent>(Extent{x.source, x.offset, x.bytes, x.name});
    if (!x.type.dtype) stored.quantized = std::make_shared<GgufTensor>(x);
    catalog.tensors.push_back(std::move(stored));
  }
  return catalog;
}

}  // namespace wick::files
