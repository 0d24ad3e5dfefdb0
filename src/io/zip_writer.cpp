#include <algorithm>

#include "io/zip.hpp"

namespace wick::files {
namespace {

using std::uint64_t;

constexpr uint64_t kVersion = 20;
constexpr uint64_t kVersion64 = 45;
constexpr uint64_t kUtf8Names = 1U << 11U;
// 1 January 1980, so that the same tensors give the same file.
constexpr uint64_t kDate = 0x21;
constexpr uint64_t kPaddingField = 0xa11e;
constexpr uint64_t kAlignment = 64;
constexpr uint64_t kMaxIn16Bits = 0xffff;

struct Field {
  int width;
  uint64_t value;
};

/// A value too large for its field is written as all ones, which tells readers to use zip64.
std::string fields(std::initializer_list<Field> values) {
  std::string bytes;
  for (const auto [width, value] : values)
    append_little_endian(bytes, std::min(value, UINT64_MAX >> (64U - 8U * width)), width);
  return bytes;
}

/// The extra field for those of the values that need it.
std::string field64(std::initializer_list<uint64_t> values) {
  std::string wide;
  for (const uint64_t value : values) {
    if (value >= zip::kZip64Sentinel) append_little_endian(wide, value, 8);
  }
  return wide.empty() ? wide : fields({{2, zip::kZip64ExtraField}, {2, wide.size()}}) + wide;
}

}  // namespace

void ZipWriter::write(std::span<const std::byte> bytes) {
  file_.write(bytes.data(), std::ssize(bytes));
  position_ += bytes.size();
}

void ZipWriter::add(const std::string& name,
                    std::initializer_list<std::span<const std::byte>> parts) {
  uint64_t size = 0;
  std::uint32_t crc = 0;
  for (const std::span<const std::byte> part : parts) {
    size += part.size();
    crc = checksum(part, crc);
  }
  const std::string extra = field64({size, size, position_});
  const uint64_t version = extra.empty() ? kVersion : kVersion64;
  // The method and the time are 0.
  const std::string shared = fields({{2, version}, {2, kUtf8Names}, {4, 0}, {2, kDate}, {4, crc}}) +
                             fields({{4, size}, {4, size}, {2, name.size()}});
  // No comment, the first disk, and no attributes.
  directory_ += std::string(zip::kDirectoryHeader) + fields({{2, version}}) + shared +
                fields({{2, extra.size()}, {2, 0}, {8, 0}, {4, position_}}) + name + extra;
  ++count_;

  std::string local = field64({size, size});
  const uint64_t unpadded = position_ + zip::kLocalHeaderBytes + name.size() + local.size() + 4;
  const uint64_t padding = (kAlignment - unpadded % kAlignment) % kAlignment;
  local += fields({{2, kPaddingField}, {2, padding}}) + std::string(padding, '\0');
  write(bytes_in(std::string(zip::kLocalHeader) + shared + fields({{2, local.size()}}) + name +
                 local));
  for (const std::span<const std::byte> part : parts) write(part);
}

void ZipWriter::commit() {
  const uint64_t start = position_;
  const uint64_t size = directory_.size();
  write(bytes_in(directory_));
  std::string end;
  if (count_ >= kMaxIn16Bits || std::max(start, size) >= zip::kZip64Sentinel) {
    constexpr uint64_t kRestOfRecord = 44;
    end += zip::kEnd64;
    end += fields({{8, kRestOfRecord}, {2, kVersion64}, {2, kVersion64}, {8, 0}});
    end += fields({{8, count_}, {8, count_}, {8, size}, {8, start}});
    end += zip::kEnd64Locator;
    end += fields({{4, 0}, {8, position_}, {4, 1}});
  }
  end += zip::kEnd;
  end += fields({{4, 0}, {2, count_}, {2, count_}, {4, size}, {4, start}, {2, 0}});
  write(bytes_in(end));
  file_.commit();
}

}  // namespace wick::files
