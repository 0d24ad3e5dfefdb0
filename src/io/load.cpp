// From a file's catalog to its tensors.
#include <wick/io.hpp>

#include <cstring>
#include <tuple>

#include "base/for_models.hpp"
#include "io/bytes.hpp"
#include "io/filling.hpp"
#include "io/gguf/file.hpp"
#include "io/lazy_tensor.hpp"
#include "io/naming.hpp"
#include "ops/op.hpp"

namespace wick {
namespace {

using files::Catalog;
using files::StoredTensor;

/// Returns an undefined tensor unless the file is memory-mapped and its bytes need no conversion.
Tensor mapped_storage(const StoredTensor& stored, int64_t count) {
  const files::Extent& extent = *stored.extent;
  const std::shared_ptr<std::byte>& mapping = extent.source->mapping();
  const DType dtype = *stored.type.dtype;
  const int64_t start = extent.offset + stored.header_bytes;
  if (!mapping || extent.deflated_bytes || stored.type.big_endian || dtype == DType::Bool ||
      stored.type.float8 || start % element_size(dtype) != 0) {
    return {};
  }
  return wrap_external({mapping.get() + start, [mapping] {}, false, false}, dtype, {{count}, {1}});
}

/// Makes a tensor of the elements that `read` takes from the file. Float8 is read into the upper
/// half of the tensor and widened from the front, so that it needs no second buffer.
Tensor read_elements(const files::StoredType& type, const Shape& shape,
                     const std::function<void(std::span<std::byte>)>& read) {
  return files::filled_tensor(shape, *type.dtype, [&](std::span<std::byte> bytes) {
    const std::span stored = bytes.last(shape.numel() * type.element_bytes());
    read(stored);
    if (type.float8) {
      const std::array table = detail::float8_to_bfloat16_table(*type.float8);
      for (std::size_t i = 0; i < stored.size(); ++i)
        std::memcpy(&bytes[2 * i], &table[std::to_integer<std::size_t>(stored[i])], 2);
    } else if (type.big_endian) {
      swap_bytes(bytes, element_size(real_dtype(*type.dtype)));
    }
  });
}

Tensor copied_storage(const StoredTensor& stored, int64_t count) {
  return read_elements(stored.type, {count}, [&](std::span<std::byte> bytes) {
    stored.extent->read(stored.header_bytes, bytes);
  });
}

/// All the elements of the tensor's storage, in one dimension.
Tensor read_storage(const StoredTensor& stored) {
  if (stored.quantized) return flatten(stored.quantized->rows(0, stored.shape[0]));
  const int64_t count = (stored.extent->bytes - stored.header_bytes) / stored.type.element_bytes();
  Tensor storage = mapped_storage(stored, count);
  if (!storage.defined()) storage = copied_storage(stored, count);
  if (stored.conjugated) storage = conj(storage);
  return stored.negated ? neg(storage) : storage;
}

/// Reads each storage once, so that the tensors that shared one in the file still do.
class TensorReader {
 public:
  explicit TensorReader(Device device) : device_(device) {}

  Tensor read(const StoredTensor& stored) {
    if (stored.shape.numel() == 0) return allocate(stored.shape, *stored.type.dtype, device_);
    if (stored.affine) return dequantized(*stored.affine);
    Tensor& storage = storages_[{stored.extent.get(), stored.type.name, stored.type.big_endian,
                                 stored.conjugated, stored.negated}];
    if (!storage.defined()) storage = to(read_storage(stored), device_);
    return alias(storage, {stored.shape, stored.strides, stored.offset});
  }

 private:
  Tensor dequantized(const files::AffineTensor& x) {
    const Tensor codes = to(contiguous(read(x.codes)), DType::Float32);
    if (!x.axis) return (codes - static_cast<double>(x.zero_point)) * x.scale;
    Shape channels = x.codes.shape;
    for (std::size_t dim = 0; dim < channels.size(); ++dim) {
      if (dim != x.axis) channels[dim] = 1;
    }
    const auto per_channel = [&](const StoredTensor& values) {
      return reshape(to(read(values), DType::Float32), channels);
    };
    return (codes - per_channel(x.zero_points)) * per_channel(x.scales);
  }

  Device device_;
  std::map<std::tuple<const files::Extent*, std::string_view, bool, bool, bool>, Tensor> storages_;
};

void check_loadable(const Catalog& catalog) {
  constexpr std::string_view kSelectHint =
      ". To load another part of this file, name it with `select`";
  if (!catalog.unsupported.empty()) {
    const files::UnsupportedObject& first = catalog.unsupported.front();
    fail(ErrorKind::Format, "{}{}", first.message, first.name.empty() ? "" : kSelectHint);
  }
  // An empty result would hide that what the caller came for was passed over.
  if (catalog.tensors.empty() && !catalog.skipped.empty()) {
    const auto& [name, what] = *catalog.skipped.begin();
    fail(ErrorKind::Format, R"({} has no tensor to load: "{}" is {})", catalog.source, name, what);
  }
  for (const StoredTensor& stored : catalog.tensors) {
    if (stored.type.dtype) continue;
    fail(ErrorKind::DType, R"("{}" in {} is {}, a dtype that Wick lacks: cast it in Python{})",
         stored.name, catalog.source, stored.type.name,
         catalog.tensors.size() > 1 ? kSelectHint : "");
  }
}

StateDict read_all(const files::SharedSource& source, const LoadOptions& options) {
  Catalog catalog = files::read_catalog(source);
  files::select_and_rename(catalog, options);
  check_loadable(catalog);

  StateDict tensors;
  tensors.source = catalog.source;
  tensors.metadata = std::move(catalog.metadata);
  tensors.skipped = std::move(catalog.skipped);
  TensorReader reader(options.device);
  for (const StoredTensor& stored : catalog.tensors) {
    check_cancellation();
    tensors.set(stored.name, reader.read(stored));
  }
  return tensors;
}

/// Whether any rows can be read by themselves. A checksum covers only the whole.
bool has_plain_rows(const StoredTensor& x) {
  return !x.affine && !x.extent->deflated_bytes && !x.extent->crc && !x.type.big_endian &&
         !x.conjugated && !x.negated && !x.quantized && x.strides == contiguous_strides(x.shape);
}

Tensor read_rows(const StoredTensor& stored, int64_t first, int64_t count) {
  const DType dtype = *stored.type.dtype;
  Shape shape = stored.shape;
  if (!shape.empty()) shape[0] = count;
  if (shape.numel() == 0) return allocate(shape, dtype, Device::cpu());
  const int64_t offset = stored.offset + (shape.empty() ? 0 : first * stored.strides[0]);
  if (!has_plain_rows(stored))
    return alias(TensorReader(Device::cpu()).read(stored), {shape, stored.strides, offset});
  return read_elements(stored.type, shape, [&](std::span<std::byte> bytes) {
    const files::Extent& extent = *stored.extent;
    extent.source->read(extent.offset + stored.header_bytes + offset * stored.type.element_bytes(),
                        bytes);
  });
}

}  // namespace

WICK_FOR_MODELS void files::refuse_skipped_weights(
    const std::string& source, const std::map<std::string, std::string>& skipped) {
  for (const auto& [name, what] : skipped) {
    if (!what.starts_with(kUnreadable)) continue;
    fail(ErrorKind::Format,
         R"(a model needs all of its weights, but "{}" in {} was passed over: it is {})", name,
         source, what);
  }
}

WICK_FOR_MODELS std::vector<files::LazyTensor> files::open_tensors(const std::string& path) {
  const Op op("load");
  const Catalog catalog = read_catalog(std::make_shared<Source>(path, false));
  check_loadable(catalog);
  refuse_skipped_weights(catalog.source, catalog.skipped);
  std::vector<LazyTensor> tensors;
  for (const StoredTensor& x : catalog.tensors) {
    const bool is_whole = !x.shape.empty() && x.shape.numel() > 0 && !has_plain_rows(x);
    tensors.push_back(
        {x.name, *x.type.dtype, x.shape, std::bind_front(read_rows, x), is_whole ? x.shape[0] : 1});
  }
  return tensors;
}

StateDict load(const std::filesystem::path& path, const LoadOptions& options) {
  const Op op("load");
  return read_all(std::make_shared<files::Source>(path.string(), options.mmap), options);
}

StateDict load_bytes(std::span<const std::byte> bytes, const LoadOptions& options) {
  const Op op("load_bytes");
  return read_all(std::make_shared<files::Source>("the data", bytes), options);
}

}  // namespace wick
