#include "io/stream.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"

namespace wick {
namespace {

constexpr int kGzipOnly = 16 + MAX_WBITS;
constexpr int64_t kDeflatesBestRatio = 1032;

}  // namespace

FileStream::FileStream(const std::string& path) : file_(path) {
  std::array<std::uint8_t, 2> magic{};
  if (file_.size() >= 2) file_.read_at(0, magic.data(), 2);
  gzipped_ = magic[0] == 0x1f && magic[1] == 0x8b;
  if (!gzipped_) return;
  packed_.resize(1 << 16);
  if (inflateInit2(&zlib_, kGzipOnly) != Z_OK)
    fail(ErrorKind::Memory, "out of memory: cannot unpack {}", path);
}

FileStream::~FileStream() {
  if (gzipped_) inflateEnd(&zlib_);
}

int64_t FileStream::size_limit() const {
  return gzipped_ ? checked_mul(file_.size(), kDeflatesBestRatio) : file_.size();
}

int64_t FileStream::read(std::span<std::byte> buffer) {
  return gzipped_ ? unpack(buffer) : read_stored(buffer);
}

int64_t FileStream::read_stored(std::span<std::byte> buffer) {
  const int64_t count = std::min(std::ssize(buffer), file_.size() - position_);
  file_.read_at(std::exchange(position_, position_ + count), buffer.data(), count);
  return count;
}

int64_t FileStream::unpack(std::span<std::byte> buffer) {
  int64_t done = 0;
  while (done < std::ssize(buffer)) {
    if (zlib_.avail_in == 0) {
      zlib_.next_in = reinterpret_cast<Bytef*>(packed_.data());
      zlib_.avail_in = static_cast<uInt>(read_stored(packed_));
    }
    if (between_members_ && zlib_.avail_in == 0) break;
    // A gzip file may be several, one after another.
    if (std::exchange(between_members_, false)) inflateReset(&zlib_);
    const auto room = static_cast<uInt>(std::min<int64_t>(std::ssize(buffer) - done, 1 << 30));
    zlib_.next_out = reinterpret_cast<Bytef*>(buffer.data() + done);
    zlib_.avail_out = room;
    const int status = inflate(&zlib_, Z_NO_FLUSH);
    if (status == Z_BUF_ERROR)
      fail(ErrorKind::Format, "{} is cut off: its gzip data has no end", file_.path());
    if (status != Z_OK && status != Z_STREAM_END) {
      fail(ErrorKind::Format, "{} has damaged gzip data: {}", file_.path(),
           zlib_.msg != nullptr ? zlib_.msg : zError(status));
    }
    between_members_ = status == Z_STREAM_END;
    done += room - zlib_.avail_out;
  }
  return done;
}

}  // namespace wick
