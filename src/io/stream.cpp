#include "io/stream.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace wick {

FileStream::FileStream(const std::string& path) : file_(path) {
  std::array<std::uint8_t, 2> magic{};
  if (file_.size() >= 2) file_.read_at(0, magic.data(), 2);
  if (magic[0] != 0x1f || magic[1] != 0x8b) return;
  gzip_.emplace(Inflater::Wrapping::Gzip, path,
                [this](std::span<std::byte> buffer) { return read_stored(buffer); });
}

int64_t FileStream::size_limit() const {
  return gzip_ ? checked_mul(file_.size(), kMaxDeflateRatio) : file_.size();
}

int64_t FileStream::read(std::span<std::byte> buffer) {
  return gzip_ ? gzip_->read(buffer) : read_stored(buffer);
}

int64_t FileStream::read_stored(std::span<std::byte> buffer) {
  const int64_t count = std::min<int64_t>(std::ssize(buffer), file_.size() - position_);
  file_.read_at(std::exchange(position_, position_ + count), buffer.data(), count);
  return count;
}

}  // namespace wick
