#include "io/inflater.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"

namespace wick {

Inflater::Inflater(Wrapping wrapping, std::string name, Input input)
    : wrapping_(wrapping), name_(std::move(name)), input_(std::move(input)), packed_(1 << 16) {
  if (inflateInit2(&zlib_, wrapping == Wrapping::Gzip ? 16 + MAX_WBITS : -MAX_WBITS) != Z_OK)
    fail(ErrorKind::Memory, "out of memory: cannot unpack {}", name_);
}

Inflater::~Inflater() { inflateEnd(&zlib_); }

int64_t Inflater::read(std::span<std::byte> buffer) {
  const bool gzip = wrapping_ == Wrapping::Gzip;
  const char* format = gzip ? "gzip" : "deflated";
  int64_t done = 0;
  while (done < std::ssize(buffer)) {
    if (zlib_.avail_in == 0) {
      zlib_.next_in = reinterpret_cast<Bytef*>(packed_.data());
      zlib_.avail_in = static_cast<uInt>(input_(packed_));
    }
    if (ended_ && (!gzip || zlib_.avail_in == 0)) break;
    // A gzip file may have several concatenated members.
    if (std::exchange(ended_, false)) inflateReset(&zlib_);
    const auto room = static_cast<uInt>(std::min<int64_t>(std::ssize(buffer) - done, 1 << 30));
    zlib_.next_out = reinterpret_cast<Bytef*>(buffer.data() + done);
    zlib_.avail_out = room;
    const int status = inflate(&zlib_, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) fail(ErrorKind::Memory, "out of memory: cannot unpack {}", name_);
    if (status == Z_BUF_ERROR)
      fail(ErrorKind::Format, "{} is cut off: its {} data has no end", name_, format);
    if (status != Z_OK && status != Z_STREAM_END) {
      fail(ErrorKind::Format, "{} has damaged {} data: {}", name_, format,
           zlib_.msg != nullptr ? zlib_.msg : zError(status));
    }
    ended_ = status == Z_STREAM_END;
    done += room - zlib_.avail_out;
  }
  return done;
}

}  // namespace wick
