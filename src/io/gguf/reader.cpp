// Reads the header of a GGUF file. Each count is checked against the bytes that are left before
// anything is allocated for it.
#include <wick/text.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <set>

#include "base/fail.hpp"
#include "base/for_models.hpp"
#include "base/thread_state.hpp"
#include "io/catalog.hpp"
#include "io/formats.hpp"
#include "io/gguf/file.hpp"

namespace wick::files {
namespace {

/// The largest published headers, which are nearly all vocabulary, take about 15 MB.
constexpr int64_t kMostHeaderBytes = 200'000'000;
/// The limit on keys, and on tensors. Models have under 100 keys, and a few thousand tensors.
constexpr std::uint64_t kMostEntries = 100'000;
constexpr std::size_t kMostNameBytes = 65'535;
constexpr std::uint64_t kMostDimensions = 4;

[[noreturn]] void reject_gguf(const Source& source, const std::string& reason) {
  fail(ErrorKind::Format, "{} is not a valid GGUF file: {}", source.name(), reason);
}

/// Reads a header from its start, through a buffer, because a vocabulary has many short strings.
class HeaderCursor {
 public:
  explicit HeaderCursor(const Source& source) : source_(source) {}

  [[nodiscard]] int64_t position() const { return position_; }

  /// The view lasts until the next call.
  std::string_view take(std::uint64_t count) {
    constexpr int64_t kBufferBytes = 1 << 16;
    source_.check_range(position_, count);
    const int64_t end = position_ + static_cast<int64_t>(count);
    if (end > kMostHeaderBytes)
      reject_gguf(source_, text("its header is over the limit of {} bytes", kMostHeaderBytes));
    if (end > start_ + std::ssize(buffer_)) {
      check_cancellation();
      start_ = position_;
      buffer_ =
          source_.read(start_, std::clamp(start_ + kBufferBytes, end, source_.size()) - start_);
    }
    return std::string_view(buffer_).substr(std::exchange(position_, end) - start_, count);
  }

  std::uint64_t number(int width) { return little_endian(take(width)); }

  std::string name() {
    const std::string_view name = take(number(8));
    if (name.size() > kMostNameBytes || valid_utf8_length(name) < name.size())
      reject_gguf(source_, text("the name {} is too long, or is not UTF-8", quoted_name(name)));
    return std::string(name);
  }

  GgufValue value(const std::string& key) {
    GgufValue value{kind(key)};
    std::uint64_t count = 1;
    if (value.kind == GgufValue::Kind::List) {
      value = {kind(key), true};
      if (value.kind == GgufValue::Kind::List)
        reject_gguf(source_, text("{} is a list of lists", quoted_name(key)));
      count = number(8);
    }
    // An item takes at least a byte, so after this check the size cannot overflow.
    source_.check_range(position_, count);
    value.count = static_cast<int64_t>(count);
    if (value.kind != GgufValue::Kind::String) {
      value.bytes = take(count * GgufValue::width(value.kind));
      return value;
    }
    const int64_t first = position_;
    for (std::uint64_t i = 0; i < count; ++i) take(number(8));
    value.bytes = source_.read(first, position_ - first);
    return value;
  }

 private:
  GgufValue::Kind kind(const std::string& key) {
    const std::uint64_t code = number(4);
    if (code > static_cast<std::uint64_t>(GgufValue::Kind::F64))
      reject_gguf(source_, text("{} has a value of the unknown type {}", quoted_name(key), code));
    return static_cast<GgufValue::Kind>(code);
  }

  const Source& source_;
  std::string buffer_;
  int64_t start_ = 0;
  int64_t position_ = 0;
};

void read_version(const Source& source, HeaderCursor& cursor) {
  refuse_mistaken_file(source);
  if (cursor.take(kGgufMagic.size()) != kGgufMagic)
    fail(ErrorKind::Format, R"({} is not a GGUF file: it does not start with "GGUF")",
         source.name());
  const std::uint64_t version = cursor.number(4);
  if (version == 2 || version == 3) return;
  if (version != 0 && version % (1 << 24) == 0) {
    fail(ErrorKind::Format, "{} is a big-endian GGUF file: convert it with gguf-convert-endian",
         source.name());
  }
  fail(ErrorKind::Format, "{} is of GGUF version {}, and Wick reads versions 2 and 3",
       source.name(), version);
}

int64_t whole_number(const Source& source, const GgufMetadata& metadata, std::string_view key,
                     int64_t otherwise) {
  const auto found = metadata.find(key);
  if (found == metadata.end()) return otherwise;
  const std::string json = found->second.json(0);
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(json.data(), json.data() + json.size(), number);
  if (error != std::errc() || end != json.data() + json.size())
    reject_gguf(source, text("{} is {}, which is not a count", key, quoted_name(json)));
  return number;
}

/// The tensor's offset counts from the start of the data.
void read_tensor_entry(const SharedSource& source, HeaderCursor& cursor, GgufFile& file) {
  std::string name = cursor.name();
  const std::uint64_t rank = cursor.number(4);
  if (rank > kMostDimensions) {
    reject_gguf(*source, text("{} has {} dimensions, and the limit is {}", quoted_name(name), rank,
                              kMostDimensions));
  }
  std::vector<int64_t> sizes(std::max<std::uint64_t>(rank, 1), 1);
  for (std::uint64_t i = rank; i > 0; --i) sizes[i - 1] = static_cast<int64_t>(cursor.number(8));
  const auto id = static_cast<std::uint32_t>(cursor.number(4));
  const std::uint64_t offset = cursor.number(8);
  // No type takes over 8 bytes for a weight.
  if (std::ranges::min(sizes) < 0 || !dense_bytes(Shape(sizes), DType::Float64))
    reject_gguf(*source, text("the sizes of {} are too large", quoted_name(name)));
  const std::optional<GgufType> type = find_gguf_type(id);
  if (!type) {
    std::string message = text("{} in {} is of the GGUF type {}, which Wick does not support",
                               quoted_name(name), source->name(), unsupported_type_name(id));
    file.unsupported.emplace_back(std::move(name), std::move(message));
    return;
  }
  if (sizes.back() % type->weights != 0) {
    reject_gguf(*source, text("{} has rows of {}, but a block of {} has {} weights",
                              quoted_name(name), sizes.back(), type->name, type->weights));
  }
  const Shape shape(sizes);
  const auto start = static_cast<int64_t>(std::min<std::uint64_t>(offset, INT64_MAX));
  file.tensors.push_back(
      {std::move(name), *type, shape, source, start, shape.numel() / type->weights * type->bytes});
}

void place_tensors(const Source& source, int64_t header_bytes, GgufFile& file) {
  const int64_t alignment =
      whole_number(source, file.metadata, "general.alignment", kGgufAlignment);
  if (!std::has_single_bit(static_cast<std::uint64_t>(alignment)))
    reject_gguf(source, text("general.alignment is {}, which is not a power of 2", alignment));
  const int64_t start = std::min(round_up(header_bytes, alignment), source.size());
  const int64_t available = source.size() - start;
  std::vector<GgufTensor*> in_order;
  for (GgufTensor& tensor : file.tensors) in_order.push_back(&tensor);
  std::ranges::sort(in_order, {},
                    [](const GgufTensor* x) { return std::pair(x->offset, x->bytes); });
  const GgufTensor* previous = nullptr;
  for (GgufTensor* tensor : in_order) {
    const std::string name = quoted_name(tensor->name);
    if (tensor->offset > available || tensor->bytes > available - tensor->offset) {
      fail(ErrorKind::Format,
           "{} is cut off: {} takes {} bytes from byte {} of the data, of which it has {}",
           source.name(), name, tensor->bytes, tensor->offset, available);
    }
    if (tensor->offset % alignment != 0)
      reject_gguf(source, text("{} is not aligned to {} bytes", name, alignment));
    tensor->offset += start;
    if (previous != nullptr && tensor->offset < previous->offset + previous->bytes)
      reject_gguf(source, text("{} overlaps {}", name, quoted_name(previous->name)));
    previous = tensor;
  }
}

GgufFile read_part(const SharedSource& source) {
  HeaderCursor cursor(*source);
  read_version(*source, cursor);
  const std::uint64_t tensors = cursor.number(8);
  const std::uint64_t keys = cursor.number(8);
  if (std::max(tensors, keys) > kMostEntries) {
    reject_gguf(*source, text("it has {} tensors and {} keys, and the limit for each is {}",
                              tensors, keys, kMostEntries));
  }
  GgufFile file;
  for (std::uint64_t i = 0; i < keys; ++i) {
    const std::string key = cursor.name();
    if (!file.metadata.emplace(key, cursor.value(key)).second)
      reject_gguf(*source, text("it has the key {} twice", quoted_name(key)));
  }
  for (std::uint64_t i = 0; i < tensors; ++i) read_tensor_entry(source, cursor, file);
  place_tensors(*source, cursor.position(), file);
  return file;
}

void add_later_parts(const Source& first, int64_t count, const SourceOpener& open, GgufFile& file) {
  const std::vector<std::string> paths = gguf_parts(first.name());
  const int64_t index = whole_number(first, file.metadata, "split.no", 0);
  if (index != 0 || std::ssize(paths) != count) {
    fail(ErrorKind::Format,
         "{} is part {} of {}: give the path of the first, which must end in -00001-of-{:05}.gguf",
         first.name(), index + 1, count, count);
  }
  file.later_parts.assign(paths.begin() + 1, paths.end());
  for (int64_t i = 1; i < count; ++i) {
    const SharedSource source = open(paths[i]);
    const GgufFile part = read_part(source);
    if (whole_number(*source, part.metadata, "split.no", 0) != i ||
        whole_number(*source, part.metadata, "split.count", 1) != count)
      reject_gguf(*source, text("it does not say that it is part {} of {}", i + 1, count));
    std::ranges::copy(part.tensors, std::back_inserter(file.tensors));
    std::ranges::copy(part.unsupported, std::back_inserter(file.unsupported));
  }
  const int64_t found = std::ssize(file.tensors) + std::ssize(file.unsupported);
  const int64_t promised = whole_number(first, file.metadata, "split.tensors.count", found);
  if (promised != found)
    reject_gguf(first, text("it promises {} tensors, but its parts have {}", promised, found));
}

}  // namespace

WICK_FOR_MODELS std::vector<std::string> gguf_parts(const std::string& first) {
  constexpr std::string_view kMark = "-00001-of-";
  constexpr std::size_t kDigits = 5;
  const std::size_t mark = first.rfind(kMark);
  if (mark == std::string::npos) return {first};
  const std::string_view end = std::string_view(first).substr(mark + kMark.size());
  if (end.find_first_not_of("0123456789") != kDigits || end.substr(kDigits) != ".gguf")
    return {first};
  const int count = std::stoi(std::string(end));
  std::vector<std::string> paths{first};
  for (int i = 2; i <= count; ++i)
    paths.push_back(text("{}-{:05}-of-{}", first.substr(0, mark), i, end));
  return paths;
}

WICK_FOR_MODELS GgufFile read_gguf(const SharedSource& source, const SourceOpener& open) {
  GgufFile file = read_part(source);
  if (const int64_t count = whole_number(*source, file.metadata, "split.count", 1); count > 1)
    add_later_parts(*source, count, open, file);
  std::set<std::string_view> names;
  for (const GgufTensor& tensor : file.tensors) {
    if (!names.insert(tensor.name).second)
      reject_gguf(*source, text("it has the tensor {} twice", quoted_name(tensor.name)));
  }
  return file;
}

}  // namespace wick::files
