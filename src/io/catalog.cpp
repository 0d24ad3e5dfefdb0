#include "io/catalog.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "base/for_models.hpp"
#include "io/file_kinds.hpp"
#include "io/formats.hpp"
#include "io/gguf/file.hpp"
#include "io/npy_header.hpp"

namespace wick::files {
namespace {

using namespace std::string_view_literals;

/// The magic bytes of files that are often mistaken for weights, and what each one is.
constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kOtherFormats{{
    {"version https://git-lfs",
     "a Git LFS pointer, which stands in for the real file: get that with `git lfs pull`"},
    {"<!DOCTYPE", "a web page: the download went wrong"},
    {"<!doctype", "a web page: the download went wrong"},
    {"<html", "a web page: the download went wrong"},
    {"\x1f\x8b\x08", "gzipped: unpack it first"},
    {"\x89HDF", "an HDF5 file, which Wick does not read"},
    {"\xff\xfe{\0"sv, "JSON in UTF-16: save it as UTF-8"},
    {"\xfe\xff\0{"sv, "JSON in UTF-16: save it as UTF-8"},
    {"././@PaxHeader",
     "a tar archive, such as PyTorch wrote before 2017: load it in PyTorch and save it again"},
}};

std::optional<std::string_view> other_format(std::string_view start) {
  for (const auto& [magic, what] : kOtherFormats) {
    if (start.starts_with(magic)) return what;
  }
  // A FlatBuffer's identifier follows a small 32-bit offset.
  if (start.size() > 2 && start.substr(2).starts_with("\0\0ORTM"sv)) {
    return "in ONNX Runtime's own .ort format, which Wick does not read: use the .onnx file that "
           "it was made from";
  }
  return std::nullopt;
}

std::string start_of(const Source& source) {
  return source.read(0, std::min<int64_t>(source.size(), 256));
}

/// Check this format first, because its leading length may look like any other format's magic
/// bytes.
bool is_safetensors(std::string_view start) {
  return start.size() > 8 && start.substr(4, 5) == "\0\0\0\0{"sv;
}

bool is_json_object(std::string_view start) {
  if (start.starts_with("\xef\xbb\xbf")) start.remove_prefix(3);
  const std::size_t first = start.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && start[first] == '{' &&
         start.find('\0') == std::string_view::npos;
}

bool is_pickle(std::string_view start) {
  return (start.size() > 1 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5) ||
         start.starts_with(kPrintedStreamMagic.substr(0, 9));
}

Catalog read_zip(const SharedSource& source) {
  const ZipEntries entries = read_zip_entries(source);
  std::optional<Catalog> checkpoint = read_pytorch_zip(*source, entries);
  if (checkpoint) return std::move(*checkpoint);
  const auto marks_export = [](const SharedExtent& entry) {
    return entry->name.ends_with("/archive_format") ||
           entry->name.ends_with("serialized_exported_program.json");
  };
  if (std::ranges::any_of(entries, marks_export)) {
    fail(ErrorKind::Format,
         "{} is a .pt2 archive from torch.export.save, which Wick does not read. In Python, open "
         "it with torch.export.load, and pass it to torch.onnx.export or save its state_dict",
         source->name());
  }
  return read_npz(*source, entries);
}

}  // namespace

StoredType::StoredType(Float8 format) : dtype(DType::BFloat16), float8(format) {
  constexpr std::array kNames{"e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu"};
  name = text("float8_{}", kNames.at(static_cast<std::size_t>(format)));
}

void refuse_mistaken_file(const Source& source) {
  if (const std::optional<std::string_view> what = other_format(start_of(source)))
    fail(ErrorKind::Format, "{} is {}", source.name(), *what);
}

WICK_FOR_MODELS std::optional<std::string_view> mistaken_for_onnx(std::string_view bytes) {
  if (is_safetensors(bytes) || bytes.starts_with(zip::kLocalHeader) ||
      bytes.starts_with(kNpyMagic) || bytes.starts_with(kGgufMagic) || is_pickle(bytes)) {
    return "a PyTorch file, a pickle or another file of tensors, which has no graph that Wick "
           "runs. Export the model to ONNX, with torch.onnx.export or, from scikit-learn, skl2onnx";
  }
  return other_format(bytes);
}

Catalog read_single_file(const SharedSource& source) {
  const std::string start = start_of(*source);
  if (start.size() <= 8) {
    fail(ErrorKind::Format, "{} is cut off: it has {} bytes, too few for a file of tensors",
         source->name(), start.size());
  }
  if (is_safetensors(start)) return read_safetensors(source);
  if (start.starts_with(zip::kLocalHeader) || start.starts_with(zip::kEnd)) return read_zip(source);
  if (start.starts_with(kNpyMagic)) return read_npy(source);
  if (is_pickle(start)) return read_pytorch_stream(source);
  if (start.starts_with(kGgufMagic)) return read_gguf_catalog(source);
  refuse_mistaken_file(*source);
  // A file that joblib has compressed starts with no mark of its own.
  fail(ErrorKind::Format, "{} is not a safetensors, NumPy, PyTorch or GGUF file{}", source->name(),
       extension_of(source->name()) == ".joblib" ? kScikitLearnHint : "");
}

Catalog read_catalog(const SharedSource& source) {
  const bool is_index = source->size() > 1 && is_json_object(start_of(*source));
  return is_index ? read_shard_index(*source) : read_single_file(source);
}

std::optional<int64_t> dense_bytes(const Shape& shape, const StoredType& type) {
  int64_t loaded = type.dtype ? element_size(*type.dtype) : 1;
  for (const int64_t size : shape) {
    if (__builtin_mul_overflow(loaded, std::max<int64_t>(size, 1), &loaded)) return std::nullopt;
  }
  return shape.numel() * type.element_bytes();
}

}  // namespace wick::files
