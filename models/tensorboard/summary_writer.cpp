// An event file is a series of TFRecords, each of which holds one `Event` message.
#include <wick/tensorboard.hpp>

#include <protozero/pbf_writer.hpp>

#include <array>
#include <bit>
#include <chrono>
#include <mutex>
#include <optional>
#include <utility>

#include "base/fail.hpp"
#include "base/os/process.hpp"
#include "base/os/shared_file.hpp"
#include "base/thread_state.hpp"
#include "models/tensorboard/summaries.hpp"

namespace wick::tensorboard {
namespace {

// The field numbers of TensorBoard's event.proto.
enum EventField : std::uint8_t { WallTime = 1, Step = 2, FileVersion = 3, Summary = 5 };

/// CRC-32C, rotated and offset as TFRecords store it.
std::uint32_t masked_crc(std::string_view bytes) {
  static constexpr auto kRemainders = [] {
    constexpr std::uint32_t kCastagnoli = 0x82F63B78;
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < remainders.size(); ++byte) {
      std::uint32_t rest = byte;
      for (int bit = 0; bit < 8; ++bit) rest = (rest >> 1) ^ ((rest & 1) * kCastagnoli);
      remainders[byte] = rest;
    }
    return remainders;
  }();
  std::uint32_t crc = UINT32_MAX;
  for (const char byte : bytes)
    crc = (crc >> 8) ^ kRemainders[(crc ^ static_cast<std::uint8_t>(byte)) & 0xFF];
  constexpr std::uint32_t kOffset = 0xA282EAD8;
  return std::rotr(~crc, 15) + kOffset;
}

std::string little_endian(std::uint64_t number, int bytes) {
  std::string encoded;
  for (int i = 0; i < bytes; ++i) encoded += static_cast<char>(number >> (8 * i));
  return encoded;
}

std::string record_of(const std::string& event) {
  const std::string length = little_endian(event.size(), 8);
  return length + little_endian(masked_crc(length), 4) + event +
         little_endian(masked_crc(event), 4);
}

double unix_seconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// TensorBoard reads a folder's files in the order of their names, so the time comes first. The 64
/// random bits keep apart the writers that start at once, on any number of machines.
std::string new_event_path(const std::filesystem::path& folder) {
  if (folder.empty()) fail(ErrorKind::Value, "the folder's name is empty");
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail(ErrorKind::Io, "cannot create {}: {}", folder.string(), error.message());
  return (folder / text("events.out.tfevents.{:.6f}.{:016x}", unix_seconds(), os::random_seed()))
      .string();
}

}  // namespace

class SummaryWriter::EventFile {
 public:
  explicit EventFile(const std::filesystem::path& folder)
      : file_(std::in_place, new_event_path(folder)) {
    append(FileVersion, "brain.Event:2", 0);
  }

  void append(EventField field, const std::string& content, std::int64_t step) {
    std::string event;
    protozero::pbf_writer message(event);
    message.add_double(WallTime, unix_seconds());
    message.add_int64(Step, step);
    message.add_bytes(field, content);
    std::string record = record_of(event);
    const std::scoped_lock lock(mutex_);
    if (!file_) fail(ErrorKind::Value, "the writer is closed");
    write_pending();
    pending_ = std::move(record);
    write_pending();
  }

  void flush(bool closes) {
    const std::scoped_lock lock(mutex_);
    if (!file_) return;
    try {
      write_pending();
      file_->flush();
    } catch (...) {
      if (closes) file_.reset();
      throw;
    }
    if (closes) file_.reset();
  }

 private:
  void write_pending() {
    if (pending_.empty()) return;
    file_->write_at(size_, pending_.data(), std::ssize(pending_));
    size_ += std::ssize(std::exchange(pending_, {}));
  }

  std::mutex mutex_;
  std::optional<os::SharedFile> file_;
  /// The bytes of the whole records.
  std::int64_t size_ = 0;
  /// A record that a full disk has cut short. It is completed before any other, and never replaced,
  /// because a running TensorBoard may have read its start.
  std::string pending_;
};

SummaryWriter::SummaryWriter(const std::filesystem::path& log_dir) {
  const Op op("SummaryWriter");
  file_ = std::make_unique<EventFile>(log_dir);
}

SummaryWriter::SummaryWriter(SummaryWriter&&) noexcept = default;
SummaryWriter& SummaryWriter::operator=(SummaryWriter&&) noexcept = default;
SummaryWriter::~SummaryWriter() = default;

SummaryWriter::EventFile& SummaryWriter::file() const {
  if (!file_) fail(ErrorKind::Value, "the writer has been moved from");
  return *file_;
}

void SummaryWriter::add_scalar(std::string_view tag, double value, std::int64_t step) {
  const Op op("add_scalar");
  file().append(Summary, scalar_summary(tag, value), step);
}

void SummaryWriter::add_histogram(std::string_view tag, const Tensor& values, std::int64_t step) {
  const Op op("add_histogram");
  file().append(Summary, histogram_summary(tag, values), step);
}

void SummaryWriter::add_image(std::string_view tag, const Tensor& image, std::int64_t step) {
  const Op op("add_image");
  file().append(Summary, image_summary(tag, image), step);
}

void SummaryWriter::flush() { file().flush(false); }
void SummaryWriter::close() { file().flush(true); }

}  // namespace wick::tensorboard
