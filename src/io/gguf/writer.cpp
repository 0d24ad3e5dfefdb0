#include "base/fail.hpp"
#include "base/for_models.hpp"
#include "io/bytes.hpp"
#include "io/file_kinds.hpp"
#include "io/formats.hpp"
#include "io/gguf/file.hpp"

namespace wick::files {
namespace {

int64_t stored_bytes(const GgufOutput& tensor) {
  return tensor.shape.numel() / tensor.type.weights * tensor.type.bytes;
}

std::string gguf_header(const GgufMetadata& metadata, const std::vector<GgufOutput>& tensors) {
  std::string header(kGgufMagic);
  const auto add = [&](auto number, int width) {
    append_little_endian(header, static_cast<std::uint64_t>(number), width);
  };
  add(3, 4);
  add(tensors.size(), 8);
  add(metadata.size(), 8);
  for (const auto& [key, value] : metadata) {
    header += GgufValue::of_string(key).bytes;
    if (value.is_list) add(GgufValue::Kind::List, 4);
    add(value.kind, 4);
    if (value.is_list) add(value.count, 8);
    header += value.bytes;
  }
  int64_t offset = 0;
  for (const GgufOutput& tensor : tensors) {
    header += GgufValue::of_string(tensor.name).bytes;
    add(tensor.shape.size(), 4);
    for (int64_t i = std::ssize(tensor.shape); i > 0; --i) add(tensor.shape[i - 1], 8);
    add(tensor.type.id, 4);
    add(offset, 8);
    offset += round_up(stored_bytes(tensor), kGgufAlignment);
  }
  return header;
}

}  // namespace

WICK_FOR_MODELS void write_gguf(const std::string& path, const GgufMetadata& metadata,
                                const std::vector<GgufOutput>& tensors) {
  refuse_other_format_name(path, ".gguf");
  os::AtomicFile file(path);
  const auto write_padded = [&](std::span<const std::byte> bytes) {
    const std::string padding(round_up(std::ssize(bytes), kGgufAlignment) - bytes.size(), '\0');
    file.write(bytes.data(), std::ssize(bytes));
    file.write(padding.data(), std::ssize(padding));
  };
  write_padded(bytes_in(gguf_header(metadata, tensors)));
  for (const GgufOutput& tensor : tensors) {
    const Tensor data = packed(tensor.data());
    if (data.nbytes() != stored_bytes(tensor)) {
      fail(ErrorKind::Shape, R"("{}" has {} bytes, but {} of {} takes {})", tensor.name,
           data.nbytes(), tensor.shape, tensor.type.name, stored_bytes(tensor));
    }
    write_padded(bytes_of(data));
  }
  file.commit();
}

}  // namespace wick::files
