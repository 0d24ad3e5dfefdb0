#include "models/onnx/format/stored_tensors.hpp"

#include <wick/from_values.hpp>
#include <wick/ops.hpp>

#include <algorithm>

#include "base/dtypes.hpp"
#include "io/filling.hpp"
#include "models/onnx/format/external_data.hpp"
#include "models/onnx/format/narrow_types.hpp"
#include "models/onnx/strings.hpp"

namespace wick::onnx {
namespace {

/// Tied weights may share their bytes, but a small file must not expand into a huge model.
constexpr int64_t kMaxReadAmplification = 4;
/// For the same reason, the dense forms of sparse tensors may take this many bytes in all, and this
/// many more for each byte of the file.
constexpr int64_t kFreeDenseBytes = 1 << 26;
constexpr int64_t kDenseBytesPerByte = 1 << 10;

void check_size(const Message& tensor, const TensorHeader& header, int64_t bytes) {
  if (bytes == header.bytes()) return;
  damaged(text(R"(the tensor "{}" is {} {}, but has {} bytes)", tensor.text(field::tensor::kName),
               header.dtype, header.shape, bytes));
}

Tensor copied(const files::Source& source, int64_t offset, const TensorHeader& header) {
  source.check_range(offset, header.bytes());
  if (is_narrow(header.type)) {
    std::vector<std::byte> packed(header.bytes());
    source.read(offset, packed);
    return widen(packed, header.shape, header.type);
  }
  return files::filled_tensor(header.shape, header.dtype,
                              [&](std::span<std::byte> bytes) { source.read(offset, bytes); });
}

/// A list has one 6-bit float in each entry, where `raw_data` has four in three bytes.
std::string packed_six_bits(const std::vector<int64_t>& codes) {
  std::string bytes;
  for (std::size_t first = 0; first < codes.size(); first += 4) {
    const std::size_t count = std::min<std::size_t>(codes.size() - first, 4);
    std::uint64_t group = 0;
    for (std::size_t i = 0; i < count; ++i) group |= (codes[first + i] & 63) << (6 * i);
    files::append_little_endian(bytes, group, static_cast<int>(ceil_div(6 * count, 8)));
  }
  return bytes;
}

/// Converts a tensor's typed value list into the bytes that `raw_data` would hold.
std::string listed_bytes(const Message& tensor, const TensorHeader& header) {
  const auto as_bytes = [](const auto& values) {
    const std::span bytes = std::as_bytes(std::span(values));
    return std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  const field::Number list = header.list_field();
  if (list == field::tensor::kFloats) return as_bytes(tensor.floats(list));
  if (list == field::tensor::kDoubles) return as_bytes(tensor.doubles(list));
  const int bits = stored_bits(header.type);
  if (bits == 6) return packed_six_bits(tensor.integers(list));
  // Small floats are listed as their bits, and types of 2 or 4 bits as a whole byte of them.
  std::string bytes;
  for (const int64_t number : tensor.integers(list))
    files::append_little_endian(bytes, number, std::max(bits / 8, 1));
  return bytes;
}

/// The place of each value in the dense tensor. The indices are places, or rows of coordinates.
std::vector<int64_t> dense_places(const Tensor& indices, int64_t count, const Shape& shape) {
  const Shape extents = indices.dim() == 2 ? shape : Shape{shape.numel()};
  if (indices.numel() != checked_mul(count, std::ssize(extents)) || is_inexact(indices.dtype()))
    damaged(text("a sparse tensor of {} values has the indices {}", count, indices.shape()));
  const std::vector<int64_t> coordinates = indices.to_vector<int64_t>();
  std::vector<int64_t> places(count);
  for (std::size_t i = 0; i < coordinates.size(); ++i) {
    const int64_t extent = extents[i % extents.size()];
    if (coordinates[i] < 0 || coordinates[i] >= extent)
      damaged(text("a sparse tensor of the shape {} has the index {}", shape, coordinates[i]));
    int64_t& place = places[i / extents.size()];
    place = place * extent + coordinates[i];
  }
  return places;
}

}  // namespace

TensorHeader::TensorHeader(ElementType type, const std::vector<int64_t>& sizes)
    : type(type), dtype(dtype_from(type).value_or(DType::Float32)) {
  if (!dtype_from(type)) damaged("a tensor has no known type");
  if (sizes.size() > kMaxRank) damaged(text("a tensor has over {} dimensions", kMaxRank));
  shape = sizes;
  int64_t bits = 8 * element_size(dtype);
  for (const int64_t size : sizes) {
    if (size < 0 || __builtin_mul_overflow(bits, std::max<int64_t>(size, 1), &bits))
      damaged(text("a tensor has the shape {}", shape));
  }
}

TensorHeader::TensorHeader(const Message& tensor)
    : TensorHeader(element_type_from(tensor.integer(field::tensor::kType)),
                   tensor.integers(field::tensor::kDims)) {}

int64_t TensorHeader::bytes() const { return ceil_div(shape.numel() * stored_bits(type), 8); }

field::Number TensorHeader::list_field() const {
  if (is_narrow(type)) return field::tensor::kInt32s;
  if (real_dtype(dtype) == DType::Float32) return field::tensor::kFloats;
  if (real_dtype(dtype) == DType::Float64) return field::tensor::kDoubles;
  if (dtype == DType::UInt32 || dtype == DType::UInt64) return field::tensor::kUInt64s;
  return dtype == DType::Int64 ? field::tensor::kInt64s : field::tensor::kInt32s;
}

Slot StoredTensors::read(const Message& tensor) {
  Slot slot{std::string(tensor.text(field::tensor::kName)), Role::Constant};
  if (const int64_t code = tensor.integer(field::tensor::kType); !dtype_from(code)) {
    program_.unsupported.insert(unsupported_dtype(code));
    return slot;
  }
  const TensorHeader header(tensor);
  if (header.type == ElementType::String) {
    const std::vector<std::string_view> words = tensor.texts(field::tensor::kStrings, kMaxStrings);
    if (std::ssize(words) != header.shape.numel()) {
      damaged(text(R"(the tensor "{}" is {}, but has {} strings)", slot.name, header.shape,
                   words.size()));
    }
    slot.element_type = header.type;
    slot.vocabulary = intern(program_, {words.begin(), words.end()});
    slot.tensor = wick::tensor(slot.vocabulary, {.device = Device::cpu()}).view(header.shape);
    return slot;
  }
  slot.tensor = read_numbers(tensor, header);
  if (is_narrow(header.type)) {
    slot.element_type = header.type;
  } else {
    slot.offset = file_.offset_of(tensor.bytes());
  }
  return slot;
}

Slot StoredTensors::read_sparse(const Message& sparse) {
  Slot slot = read(sparse.message(field::sparse::kValues));
  slot.offset = -1;
  if (!slot.tensor.defined()) return slot;
  if (slot.element_type == ElementType::String) program_.unsupported.insert("sparse strings");
  const Tensor values = slot.tensor;
  const TensorHeader dense(element_type_of(values.dtype()), sparse.integers(field::sparse::kDims));
  const int64_t limit = kFreeDenseBytes + kDenseBytesPerByte * file_.source().size();
  dense_bytes_ += dense.bytes();
  if (dense_bytes_ > limit) damaged(text("its sparse tensors would take over {} bytes", limit));
  slot.tensor = zeros(dense.shape, {dense.dtype, Device::cpu()});
  if (values.numel() == 0) return slot;
  const Tensor indices = read(sparse.message(field::sparse::kIndices)).tensor;
  if (!indices.defined()) damaged(text(R"(the sparse tensor "{}" has no indices)", slot.name));
  const Tensor places =
      tensor(dense_places(indices, values.numel(), dense.shape), {.device = Device::cpu()});
  slot.tensor = scatter(slot.tensor.view({-1}), 0, places, values.view({-1})).view(dense.shape);
  return slot;
}

Tensor StoredTensors::read_numbers(const Message& tensor, const TensorHeader& header) {
  if (const auto location = location_of(tensor)) return read_external(tensor, *location, header);
  if (const std::string_view raw = tensor.text(field::tensor::kRaw); !raw.empty()) {
    check_size(tensor, header, std::ssize(raw));
    // Reading through the mapping would keep its pages resident, as a second copy of the weights.
    return copied(file_.source(), file_.offset_of(raw), header);
  }
  const files::Source listed("a list", listed_bytes(tensor, header));
  check_size(tensor, header, listed.size());
  return copied(listed, 0, header);
}

StoredTensors::ExternalFile& StoredTensors::open(const std::string& location) {
  const std::string key = normal_location(location);
  ExternalFile& file = external_[key];
  if (file.source) return file;
  if (const auto given = options_.external_data.find(location);
      given != options_.external_data.end()) {
    file.source = std::make_unique<files::Source>(location, given->second);
    file.given = given->second;
  } else if (file_.source().is_file()) {
    file.source = std::make_unique<files::Source>(
        external_path(file_.source().name(), location).string(), false);
    program_.origin->data_files.emplace(key, FileStamp(*file.source));
  } else {
    fail(ErrorKind::Io, R"(the model keeps weights in "{}": give its bytes as external data)",
         location);
  }
  return file;
}

Tensor StoredTensors::read_external(const Message& tensor, const std::string& location,
                                    const TensorHeader& header) {
  check_size(tensor, header, external_number(tensor, "length").value_or(header.bytes()));
  const int64_t offset = external_number(tensor, "offset").value_or(0);
  ExternalFile& file = open(location);
  file.source->check_range(offset, header.bytes());
  file.bytes_read += header.bytes();
  if (file.bytes_read > kMaxReadAmplification * file.source->size())
    damaged(
        text(R"(its tensors use "{}" more than {} times over)", location, kMaxReadAmplification));
  if (file.given) {
    program_.origin->given_tensors[file_.offset_of(tensor.bytes())].view =
        file.given->subspan(offset, header.bytes());
  }
  return copied(*file.source, offset, header);
}

}  // namespace wick::onnx
