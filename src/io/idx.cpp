// IDX: two zero bytes, a type, a rank, 32-bit sizes, then the elements. All of it is big-endian.
#include <wick/io.hpp>

#include <algorithm>
#include <array>

#include "io/bytes.hpp"
#include "io/stream.hpp"
#include "ops/op.hpp"

namespace wick {
namespace {

std::optional<DType> dtype_of_code(std::uint32_t code) {
  switch (code) {
    case 0x08: return DType::UInt8;
    case 0x09: return DType::Int8;
    case 0x0B: return DType::Int16;
    case 0x0C: return DType::Int32;
    case 0x0D: return DType::Float32;
    case 0x0E: return DType::Float64;
    default: return std::nullopt;
  }
}

std::uint32_t read_word(FileStream& stream, const std::string& path) {
  std::array<std::byte, 4> bytes{};
  if (stream.read(bytes) < 4)
    fail(ErrorKind::Format, "{} is cut off: it ends inside its IDX header", path);
  std::ranges::reverse(bytes);
  return std::bit_cast<std::uint32_t>(bytes);
}

}  // namespace

Tensor read_idx(const std::filesystem::path& path) {
  const Op op("read_idx");
  const std::string name = path.string();
  FileStream stream(name);
  const std::uint32_t magic = read_word(stream, name);
  const std::optional<DType> dtype = dtype_of_code(magic >> 8U);
  const std::uint32_t rank = magic & 0xffU;
  if (!dtype || rank > kMaxRank)
    fail(ErrorKind::Format, "{} is not an IDX file: it starts with {:#010x}", name, magic);

  Shape shape;
  const int64_t size = element_size(*dtype);
  auto promised = static_cast<double>(size);
  for (std::uint32_t dim = 0; dim < rank; ++dim) {
    shape.push_back(read_word(stream, name));
    promised *= static_cast<double>(shape.back());
  }
  const auto cut_off = [&] {
    fail(ErrorKind::Format,
         "{} is cut off: it has less data than the {} {} that its header promises", name, *dtype,
         shape);
  };
  if (promised > static_cast<double>(stream.size_limit())) cut_off();

  Tensor tensor = empty(shape, {dtype});
  const std::span<std::byte> bytes = bytes_of(tensor);
  if (stream.read(bytes) < std::ssize(bytes)) cut_off();
  if (std::array<std::byte, 1> more{}; stream.read(more) > 0) {
    fail(ErrorKind::Format, "{} has more data than the {} {} that its header promises", name,
         *dtype, shape);
  }
  swap_bytes(bytes, size);
  return tensor;
}

}  // namespace wick
