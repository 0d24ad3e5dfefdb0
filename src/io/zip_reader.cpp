#include <algorithm>
#include <set>

#include "base/fail.hpp"
#include "io/inflater.hpp"
#include "io/zip.hpp"

namespace wick::files {
namespace {

using std::uint64_t;

constexpr int64_t kEndBytes = 22;
constexpr int64_t kMaxCommentBytes = 0xffff;
constexpr int64_t kLocatorBytes = 20;
constexpr int64_t kEnd64Bytes = 56;
constexpr uint64_t kMaxDirectoryBytes = 256 << 20;
constexpr uint64_t kEncrypted = 1;
constexpr uint64_t kStored = 0;
constexpr uint64_t kDeflated = 8;

[[noreturn]] void reject_archive(const Source& source, const std::string& reason) {
  fail(ErrorKind::Format, "{} is not a valid zip archive: {}", source.name(), reason);
}

/// Takes the fields of a record in turn.
class Fields {
 public:
  Fields(const Source& source, std::string_view bytes) : source_(source), rest_(bytes) {}

  std::string_view bytes(std::size_t count) {
    if (count > rest_.size()) reject_archive(source_, "a record of its directory is too short");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  uint64_t number(std::size_t width) { return little_endian(bytes(width)); }
  Fields& skip(std::size_t count) {
    bytes(count);
    return *this;
  }
  Fields& expect(std::string_view signature, std::string_view what) {
    if (bytes(4) != signature) reject_archive(source_, text("{} is not where it should be", what));
    return *this;
  }
  [[nodiscard]] std::size_t left() const { return rest_.size(); }

 private:
  const Source& source_;
  std::string_view rest_;
};

struct Directory {
  uint64_t count;
  uint64_t bytes;
  uint64_t offset;
};

int64_t find_end(const Source& source) {
  const int64_t start = std::max<int64_t>(source.size() - kEndBytes - kMaxCommentBytes, 0);
  const std::string tail = source.read(start, source.size() - start);
  // A comment follows the record, and other readers put up with stray bytes after that.
  for (int64_t at = std::ssize(tail) - kEndBytes; at >= 0; --at) {
    const std::string_view end = std::string_view(tail).substr(at);
    if (end.starts_with(zip::kEnd) && kEndBytes + little_endian(end.substr(20, 2)) <= end.size())
      return start + at;
  }
  fail(ErrorKind::Format, "{} is cut off: it is a zip archive with no directory at its end",
       source.name());
}

Directory find_directory(const Source& source) {
  const int64_t end = find_end(source);
  const std::string locator =
      end >= kLocatorBytes ? source.read(end - kLocatorBytes, kLocatorBytes) : "";
  if (locator.starts_with(zip::kEnd64Locator)) {
    const auto offset = static_cast<int64_t>(Fields(source, locator).skip(8).number(8));
    const std::string record = source.read(offset, kEnd64Bytes);
    Fields fields(source, record);
    fields.expect(zip::kEnd64, "its zip64 record").skip(28);
    return {fields.number(8), fields.number(8), fields.number(8)};
  }
  const std::string record = source.read(end, kEndBytes);
  Fields fields(source, record);
  fields.skip(10);
  return {fields.number(2), fields.number(4), fields.number(4)};
}

struct Record {
  std::string name;
  uint64_t flags;
  uint64_t method;
  std::uint32_t crc;
  uint64_t packed_bytes;
  uint64_t bytes;
  uint64_t header_offset;
};

Record next_record(const Source& source, Fields& directory) {
  Record record{};
  record.flags = directory.expect(zip::kDirectoryHeader, "its directory").skip(4).number(2);
  record.method = directory.number(2);
  record.crc = directory.skip(4).number(4);
  record.packed_bytes = directory.number(4);
  record.bytes = directory.number(4);
  const uint64_t name_bytes = directory.number(2);
  const uint64_t extra_bytes = directory.number(2);
  const uint64_t comment_bytes = directory.number(2);
  record.header_offset = directory.skip(8).number(4);
  record.name = directory.bytes(name_bytes);
  for (Fields extra(source, directory.bytes(extra_bytes)); extra.left() >= 4;) {
    const uint64_t kind = extra.number(2);
    Fields values(source, extra.bytes(extra.number(2)));
    if (kind != zip::kZip64ExtraField) continue;
    for (uint64_t* field : {&record.bytes, &record.packed_bytes, &record.header_offset}) {
      if (*field == zip::kZip64Sentinel) *field = values.number(8);
    }
  }
  directory.skip(comment_bytes);
  return record;
}

/// The sizes come from the directory, because a local header may lack them.
Extent locate(const SharedSource& source, const Record& record) {
  const auto refuse = [&](const std::string& reason) {
    fail(ErrorKind::Format, R"("{}" in {} {})", record.name, source->name(), reason);
  };
  if ((record.flags & kEncrypted) != 0) refuse("is encrypted");
  if (record.method != kStored && record.method != kDeflated)
    refuse(text("is packed by zip's method {}, and Wick unpacks only deflate", record.method));

  const auto header_offset = static_cast<int64_t>(record.header_offset);
  const std::string header =
      source->read(header_offset, zip::kLocalHeaderBytes + std::ssize(record.name));
  Fields fields(*source, header);
  const uint64_t name_bytes = fields.expect(zip::kLocalHeader, "an entry").skip(22).number(2);
  const uint64_t offset = header_offset + header.size() + fields.number(2);
  if (fields.bytes(name_bytes) != record.name) refuse("is damaged: its header has another name");
  source->check_range(offset, record.packed_bytes);

  const bool deflated = record.method == kDeflated;
  if (deflated ? record.bytes / kMaxDeflateRatio > record.packed_bytes
               : record.bytes != record.packed_bytes) {
    refuse(text("is damaged: its {} bytes cannot unpack to {}", record.packed_bytes, record.bytes));
  }
  Extent extent{source, static_cast<int64_t>(offset), static_cast<int64_t>(record.bytes),
                record.name};
  if (deflated) extent.deflated_bytes = record.packed_bytes;
  // PyTorch can be told to write no checksums.
  if (record.crc != 0) extent.crc = record.crc;
  return extent;
}

/// Overlapping entries are how a zip bomb expands a small file to any size.
void check_no_overlap(const Source& source, ZipEntries entries) {
  std::ranges::sort(entries, {}, [](const SharedExtent& entry) { return entry->offset; });
  for (std::size_t i = 1; i < entries.size(); ++i) {
    const Extent& before = *entries[i - 1];
    const int64_t end = before.offset + before.deflated_bytes.value_or(before.bytes);
    if (entries[i]->offset - zip::kLocalHeaderBytes < end)
      reject_archive(source, text(R"("{}" and "{}" overlap)", before.name, entries[i]->name));
  }
}

}  // namespace

ZipEntries read_zip_entries(const SharedSource& source) {
  const Directory directory = find_directory(*source);
  if (directory.bytes > kMaxDirectoryBytes)
    reject_archive(*source, text("its directory takes over {} bytes", kMaxDirectoryBytes));
  const std::string records =
      source->read(static_cast<int64_t>(directory.offset), static_cast<int64_t>(directory.bytes));

  ZipEntries entries;
  std::set<std::string_view> names;
  for (Fields fields(*source, records); fields.left() > 0;) {
    entries.push_back(std::make_shared<Extent>(locate(source, next_record(*source, fields))));
    if (!names.insert(entries.back()->name).second)
      reject_archive(*source, text(R"("{}" comes twice)", entries.back()->name));
  }
  if (entries.size() != directory.count)
    reject_archive(*source,
                   text("it promises {} entries and has {}", directory.count, entries.size()));
  check_no_overlap(*source, entries);
  return entries;
}

}  // namespace wick::files
