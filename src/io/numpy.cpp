// NumPy's files: .npy holds one array, and .npz is a zip of them.
#include <wick/json.hpp>

#include "base/fail.hpp"
#include "io/bytes.hpp"
#include "io/formats.hpp"
#include "io/json.hpp"
#include "io/npy_header.hpp"

namespace wick::files {
namespace {

constexpr std::string_view kSuffix = ".npy";
constexpr std::size_t kMaxArrayNameBytes = 0xffff - kSuffix.size();

StoredTensor stored_array(const std::string& name, const SharedExtent& file,
                          const std::string& label) {
  const NpyHeader header = read_npy_header(*file, label);
  const StoredType& type = header.type;
  const auto bytes = dense_bytes(header.shape, type);
  const int64_t there = file->bytes - header.bytes;
  if (!bytes || (type.dtype && *bytes > there)) {
    fail(ErrorKind::Format, "{} is cut off: it has {} bytes of data, too few for {} {}", label,
         there, type.name, header.shape);
  }
  if (type.dtype && *bytes < there) {
    fail(ErrorKind::Format, "{} has {} bytes after its {} {}", label, there - *bytes, type.name,
         header.shape);
  }
  const Shape strides =
      header.fortran_order ? fortran_strides(header.shape) : contiguous_strides(header.shape);
  return {name, type, header.shape, strides, 0, file, header.bytes};
}

}  // namespace

Catalog read_npy(const SharedSource& source) {
  Catalog catalog{source->name(), "npy"};
  const std::string name(kUnnamed);
  const auto whole = std::make_shared<Extent>(Extent{source, 0, source->size(), name});
  catalog.tensors.push_back(stored_array(name, whole, source->name()));
  if (catalog.tensors[0].type.name == "object") {
    catalog.unsupported.push_back(
        {name, source->name() +
                   " is an object array, which is a pickle, and Wick runs no code from a "
                   "file. In Python, save each array in it under a name of its own"});
  }
  return catalog;
}

Catalog read_npz(const Source& source, const ZipEntries& entries) {
  Catalog catalog{source.name(), "npz"};
  bool has_arrays = false;
  for (const SharedExtent& entry : entries) {
    // macOS's archiver adds a metadata file of the same name for each file.
    if (entry->name.starts_with("__MACOSX/") || entry->name.ends_with('/')) continue;
    if (!entry->name.ends_with(kSuffix)) {
      catalog.skipped[entry->name] = "a file that is not a NumPy array";
      continue;
    }
    has_arrays = true;
    StoredTensor array = stored_array(entry->name.substr(0, entry->name.size() - kSuffix.size()),
                                      entry, text(R"("{}" in {})", entry->name, source.name()));
    if (array.type.dtype) {
      catalog.tensors.push_back(std::move(array));
    } else {
      catalog.skipped[array.name] = describe_array(array);
    }
  }
  if (!has_arrays && !entries.empty()) {
    fail(ErrorKind::Format,
         R"({} is a zip archive of neither NumPy nor torch.save: its first entry is "{}")",
         source.name(), entries.front()->name);
  }
  return catalog;
}

void write_npy(const StateDict& tensors, const std::string& path) {
  if (tensors.size() != 1) {
    fail(ErrorKind::Value, "an .npy file holds one tensor, not {}: use .npz or .safetensors",
         tensors.size());
  }
  const auto& [name, x] = *tensors.begin();
  const std::string header = format_npy_header(name, x.dtype(), x.shape());
  const Tensor values = packed(x);
  os::AtomicFile file(path);
  file.write(header.data(), std::ssize(header));
  file.write(bytes_of(values).data(), values.nbytes());
  file.commit();
}

void write_npz(const StateDict& tensors, const std::string& path) {
  // Every tensor is validated first, so that an error does not come after gigabytes of writing.
  std::vector<std::string> headers;
  for (const auto& [name, x] : tensors) {
    check_utf8(name);
    if (name.size() > kMaxArrayNameBytes || name.find('\0') != std::string::npos) {
      fail(ErrorKind::Value, "a name in an .npz file has up to {} bytes and no zero, unlike {}",
           kMaxArrayNameBytes, json_string(name.substr(0, 100)));
    }
    headers.push_back(format_npy_header(name, x.dtype(), x.shape()));
  }
  ZipWriter zip(path);
  for (auto header = headers.begin(); const auto& [name, x] : tensors) {
    const Tensor values = packed(x);
    zip.add(name + std::string(kSuffix), {bytes_in(*header++), bytes_of(values)});
  }
  zip.commit();
}

}  // namespace wick::files
