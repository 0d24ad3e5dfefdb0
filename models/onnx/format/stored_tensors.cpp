#include "models/onnx/format/stored_tensors.hpp"

#include <algorithm>
#include <charconv>

#include "base/dtypes.hpp"
#include "base/fail.hpp"
#include "io/filling.hpp"
#include "models/onnx/format/fields.hpp"

namespace wick::onnx {
namespace {

namespace fs = std::filesystem;

/// Tied weights may share their bytes, but a small file must not expand into a huge model.
constexpr int64_t kMaxReadAmplification = 4;

std::optional<std::string_view> external_entry(const Message& tensor, std::string_view key) {
  for (const Message& entry : tensor.messages(field::tensor::kExternal)) {
    if (entry.text(field::entry::kKey) == key) return entry.text(field::entry::kValue);
  }
  return {};
}

int64_t external_number(const Message& tensor, std::string_view key, int64_t otherwise) {
  const std::optional<std::string_view> entry = external_entry(tensor, key);
  if (!entry) return otherwise;
  const std::string digits(*entry);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size() || number < 0)
    damaged(text(R"(the {} of a tensor's external data is "{}")", key, digits));
  return number;
}

Shape shape_of(const Message& tensor, DType dtype) {
  const std::vector<int64_t> sizes = tensor.integers(field::tensor::kDims);
  if (sizes.size() > kMaxRank) damaged(text("a tensor has over {} dimensions", kMaxRank));
  int64_t bytes = element_size(dtype);
  for (const int64_t size : sizes) {
    if (size < 0 || __builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes))
      damaged(text("a tensor has the shape {}", Shape(sizes)));
  }
  return sizes;
}

void check_size(const Message& tensor, const Shape& shape, DType dtype, int64_t bytes) {
  if (bytes == shape.numel() * element_size(dtype)) return;
  damaged(text(R"(the tensor "{}" is {} {}, but has {} bytes)", tensor.text(field::tensor::kName),
               dtype, shape, bytes));
}

Tensor copied(const files::Source& source, int64_t offset, const Shape& shape, DType dtype) {
  source.check_range(offset, shape.numel() * element_size(dtype));
  return files::filled_tensor(shape, dtype,
                              [&](std::span<std::byte> bytes) { source.read(offset, bytes); });
}

/// Converts a tensor's typed value list into the bytes that `raw_data` would hold.
std::string listed_bytes(const Message& tensor, DType dtype) {
  const auto as_bytes = [](const auto& values) {
    const std::span bytes = std::as_bytes(std::span(values));
    return std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  if (real_dtype(dtype) == DType::Float32) return as_bytes(tensor.floats(field::tensor::kFloats));
  if (real_dtype(dtype) == DType::Float64) return as_bytes(tensor.doubles(field::tensor::kDoubles));
  if (dtype == DType::Int64) return as_bytes(tensor.integers(field::tensor::kInt64s));
  // Half floats are stored in the int32 list too, as their bits.
  std::string bytes;
  for (const int64_t number : tensor.integers(field::tensor::kInt32s))
    files::append_little_endian(bytes, number, static_cast<int>(element_size(dtype)));
  return bytes;
}

/// A symbolic link may point into the model's folder, or into the folder of the model file's own
/// link target, as links in the Hugging Face cache do.
fs::path resolve_external_path(const fs::path& model, const std::string& location) {
  fs::path path = model.parent_path() / location;
  std::error_code missing;
  const fs::path target = fs::canonical(path, missing);
  if (missing) return path;
  const auto is_within = [&](const fs::path& folder) {
    return !folder.empty() && std::ranges::mismatch(folder, target).in1 == folder.end();
  };
  if (!is_within(fs::canonical(model.parent_path() / ".", missing)) &&
      !is_within(fs::canonical(model, missing).parent_path())) {
    damaged(text(R"(its external data "{}" is a link out of its folder)", location));
  }
  return path;
}

}  // namespace

std::optional<std::string> location_of(const Message& tensor) {
  if (tensor.integer(field::tensor::kLocation) == 0) return {};
  std::string location(external_entry(tensor, "location").value_or(""));
  const fs::path path(location);
  if (path.empty() || path.has_root_path() || location.find('\0') != std::string::npos ||
      std::ranges::count(path, fs::path("..")) > 0) {
    damaged(text(R"(its external data must be beside it, and "{}" is not)", location.c_str()));
  }
  return location;
}

Tensor StoredTensors::read(const Message& tensor, DType dtype) {
  const Shape shape = shape_of(tensor, dtype);
  if (const auto location = location_of(tensor))
    return read_external(tensor, *location, shape, dtype);
  if (const std::string_view raw = tensor.text(field::tensor::kRaw); !raw.empty()) {
    check_size(tensor, shape, dtype, std::ssize(raw));
    // Reading through the mapping would keep its pages resident, as a second copy of the weights.
    return copied(model_, raw.data() - bytes_.data(), shape, dtype);
  }
  const files::Source listed("a list", listed_bytes(tensor, dtype));
  check_size(tensor, shape, dtype, listed.size());
  return copied(listed, 0, shape, dtype);
}

StoredTensors::ExternalFile& StoredTensors::open(const std::string& location) {
  ExternalFile& file = external_[fs::path(location).lexically_normal().string()];
  if (file.source) return file;
  if (const auto given = options_.external_data.find(location);
      given != options_.external_data.end()) {
    file.source = std::make_unique<files::Source>(location, given->second);
  } else if (model_.is_file()) {
    file.source = std::make_unique<files::Source>(
        resolve_external_path(model_.name(), location).string(), false);
  } else {
    fail(ErrorKind::Io, R"(the model keeps weights in "{}": give its bytes as external data)",
         location);
  }
  return file;
}

Tensor StoredTensors::read_external(const Message& tensor, const std::string& location,
                                    const Shape& shape, DType dtype) {
  const int64_t bytes = external_number(tensor, "length", shape.numel() * element_size(dtype));
  check_size(tensor, shape, dtype, bytes);
  const int64_t offset = external_number(tensor, "offset", 0);
  ExternalFile& file = open(location);
  file.source->check_range(offset, bytes);
  file.bytes_read += bytes;
  if (file.bytes_read > kMaxReadAmplification * file.source->size())
    damaged(
        text(R"(its tensors use "{}" more than {} times over)", location, kMaxReadAmplification));
  return copied(*file.source, offset, shape, dtype);
}

}  // namespace wick::onnx
