#include "io/source.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "base/for_models.hpp"
#include "base/os/process.hpp"
#include "base/thread_state.hpp"
#include "io/inflater.hpp"

namespace wick::files {
namespace {

// A chunk of this size is still in the CPU's cache when its checksum is computed.
constexpr std::size_t kChunkBytes = 1 << 20;

/// Reads an extent from its start.
class ExtentReader : detail::Pinned {
 public:
  explicit ExtentReader(const Extent& extent)
      : extent_(extent), left_(extent.deflated_bytes.value_or(extent.bytes)) {
    if (!extent.deflated_bytes) return;
    inflater_.emplace(Inflater::Wrapping::None, label(),
                      [this](std::span<std::byte> to) { return read_stored(to); });
  }

  void read(std::span<std::byte> to) {
    while (!to.empty()) {
      check_cancellation();
      const std::span piece = to.first(std::min(to.size(), kChunkBytes));
      if ((inflater_ ? inflater_->read(piece) : read_stored(piece)) < std::ssize(piece))
        damaged(text("it has fewer than the {} bytes that it promises", extent_.bytes));
      if (extent_.crc) crc_ = checksum(piece, crc_);
      to = to.subspan(piece.size());
    }
  }

  void finish() {
    if (std::byte more{}; inflater_ && inflater_->read({&more, 1}) > 0)
      damaged(text("it has more than the {} bytes that it promises", extent_.bytes));
    if (extent_.crc && *extent_.crc != crc_) damaged("its checksum is wrong");
  }

 private:
  int64_t read_stored(std::span<std::byte> to) {
    const int64_t count = std::min<int64_t>(std::ssize(to), left_);
    extent_.source->read(extent_.offset + done_, to.first(count));
    done_ += count;
    left_ -= count;
    return count;
  }

  [[nodiscard]] std::string label() const {
    return text(R"("{}" in {})", extent_.name, extent_.source->name());
  }
  [[noreturn]] void damaged(const std::string& reason) const {
    fail(ErrorKind::Format, "{} is damaged: {}", label(), reason);
  }

  const Extent& extent_;
  int64_t done_ = 0;
  int64_t left_;
  std::uint32_t crc_ = 0;
  std::optional<Inflater> inflater_;
};

std::span<std::byte> writable(std::string& text) { return std::as_writable_bytes(std::span(text)); }

}  // namespace

WICK_FOR_MODELS Source::Source(const std::string& path, bool mmap)
    : name_(path), file_(path), size_(file_->size()) {
  if (!mmap || size_ == 0) return;
  mapping_ = {static_cast<std::byte*>(file_->map()),
              [size = size_](std::byte* pages) { os::unmap_pages(pages, size); }};
}

WICK_FOR_MODELS Source::Source(std::string name, std::span<const std::byte> bytes)
    : name_(std::move(name)), memory_(bytes), size_(std::ssize(bytes)) {}

WICK_FOR_MODELS Source::Source(std::string name, std::string bytes)
    : name_(std::move(name)),
      owned_(std::move(bytes)),
      memory_(bytes_in(owned_)),
      size_(std::ssize(owned_)) {}

WICK_FOR_MODELS void Source::check_range(std::uint64_t offset, std::uint64_t count) const {
  const auto size = static_cast<std::uint64_t>(size_);
  if (offset <= size && count <= size - offset) return;
  fail(ErrorKind::Format, "{} is cut off: it needs {} bytes from byte {} on, but ends at {}", name_,
       count, offset, size_);
}

WICK_FOR_MODELS void Source::read(int64_t offset, std::span<std::byte> to) const {
  check_range(offset, to.size());
  if (file_) {
    file_->read_at(offset, to.data(), std::ssize(to));
  } else {
    std::ranges::copy(memory_.subspan(offset, to.size()), to.begin());
  }
}

std::string Source::read(int64_t offset, int64_t count) const {
  check_range(offset, count);
  std::string bytes(count, '\0');
  read(offset, writable(bytes));
  return bytes;
}

void Extent::read(int64_t skip, std::span<std::byte> to) const {
  ExtentReader reader(*this);
  std::string skipped(skip, '\0');
  reader.read(writable(skipped));
  reader.read(to);
  if (skip + std::ssize(to) == bytes) reader.finish();
}

std::string Extent::read(int64_t skip, int64_t count) const {
  std::string part(count, '\0');
  read(skip, writable(part));
  return part;
}

std::uint32_t checksum(std::span<const std::byte> bytes, std::uint32_t before) {
  // For a null pointer, zlib would start afresh.
  if (bytes.empty()) return before;
  return crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace wick::files
