#include <wick/io.hpp>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/os/file.hpp"
#include "base/os/process.hpp"
#include "io/bytes.hpp"
#include "io/safetensors_header.hpp"
#include "ops/op.hpp"

namespace wick {
namespace {

using safetensors::Record;

constexpr int64_t kLengthBytes = 8;

struct Source {
  std::string name;
  int64_t size;
  std::function<void(int64_t offset, void* to, int64_t bytes)> read;
  /// The whole file, if it is mapped.
  std::shared_ptr<std::byte> mapping = nullptr;
};

Tensor read_tensor(const Source& source, int64_t start, const Record& record) {
  const int64_t offset = start + record.begin;
  if (source.mapping && offset % element_size(record.dtype) == 0) {
    ExternalMemory memory{source.mapping.get() + offset, [keep = source.mapping] {}, false, false};
    return wrap_external(std::move(memory), record.dtype,
                         {record.shape, contiguous_strides(record.shape)});
  }
  Tensor tensor = empty(record.shape, {record.dtype});
  if (tensor.numel() > 0) source.read(offset, bytes_of(tensor).data(), tensor.nbytes());
  return tensor;
}

StateDict read_all(const Source& source, Device device) {
  if (source.size < kLengthBytes) {
    fail(ErrorKind::Format, "{} is cut off: it has {} bytes, too few for a safetensors file",
         source.name, source.size);
  }
  std::uint64_t length = 0;
  source.read(0, &length, kLengthBytes);
  if (length > safetensors::kLongestHeader) {
    fail(ErrorKind::Format,
         "{} is not a safetensors file: its first bytes ask for a header of {} bytes", source.name,
         length);
  }
  const int64_t start = kLengthBytes + static_cast<int64_t>(length);
  if (start > source.size) {
    fail(ErrorKind::Format, "{} is cut off: its header ends at byte {}, but it has only {}",
         source.name, start, source.size);
  }
  std::string json(length, ' ');
  source.read(kLengthBytes, json.data(), std::ssize(json));
  safetensors::Header header = safetensors::parse_header(json, source.size - start, source.name);

  StateDict tensors;
  tensors.source = source.name;
  tensors.metadata = std::move(header.metadata);
  for (const Record& record : header.records) {
    check_cancellation();
    tensors.set(record.name, to(read_tensor(source, start, record), device));
  }
  return tensors;
}

}  // namespace

void save(const StateDict& tensors, const std::filesystem::path& path) {
  const Op op("save");
  safetensors::Header header{{}, tensors.metadata};
  for (const auto& [name, tensor] : tensors)
    header.records.push_back({name, tensor.dtype(), tensor.shape(), 0, tensor.nbytes()});
  // With the wider dtypes first, each tensor is aligned, and can be mapped.
  std::vector<Record*> in_order;
  for (Record& record : header.records) in_order.push_back(&record);
  std::ranges::stable_sort(in_order, std::greater(),
                           [](const Record* r) { return element_size(r->dtype); });
  int64_t reached = 0;
  for (Record* record : in_order) {
    record->begin = std::exchange(reached, checked_add(reached, record->end));
    record->end = reached;
  }

  const std::string json = safetensors::format_header(header);
  const int64_t length = std::ssize(json);
  os::AtomicFile file(path.string());
  file.write(&length, kLengthBytes);
  file.write(json.data(), length);
  for (const Record* record : in_order) {
    const Tensor packed = to(contiguous(detach(tensors.at(record->name))), Device::cpu());
    file.write(bytes_of(packed).data(), packed.nbytes());
  }
  file.commit();
}

StateDict load(const std::filesystem::path& path, const LoadOptions& options) {
  const Op op("load");
  const os::InputFile file(path.string());
  Source source{file.path(), file.size(),
                [&](int64_t offset, void* to, int64_t bytes) { file.read_at(offset, to, bytes); }};
  if (options.mmap && file.size() > 0) {
    source.mapping = {static_cast<std::byte*>(file.map()),
                      [size = file.size()](std::byte* pages) { os::unmap_pages(pages, size); }};
  }
  return read_all(source, options.device);
}

StateDict load_bytes(std::span<const std::byte> bytes, const LoadOptions& options) {
  const Op op("load_bytes");
  const auto read = [&](int64_t offset, void* to, int64_t count) {
    std::memcpy(to, bytes.data() + offset, count);
  };
  return read_all({"the data", std::ssize(bytes), read}, options.device);
}

}  // namespace wick
