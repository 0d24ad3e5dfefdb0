// FLAC files, through libFLAC, which checks each frame's CRC.
#include <FLAC/stream_decoder.h>
#include <wick/ops/creation.hpp>

#include <cerrno>
#include <cmath>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <utility>

#include "base/thread_state.hpp"
#include "models/audio/encoded_audio.hpp"

namespace wick::audio {
namespace {

using std::int64_t;

/// One pass over a file. FLAC's frames are called blocks here, as a frame is one sample of each
/// channel.
class FlacReader : detail::Pinned {
 public:
  /// Reads the metadata.
  explicit FlacReader(const EncodedAudio& input)
      : input_(input), decoder_(FLAC__stream_decoder_new(), FLAC__stream_decoder_delete) {
    if (!decoder_ || FLAC__stream_decoder_init_stream(
                         decoder_.get(), on_read, nullptr, on_tell, nullptr, nullptr, on_block,
                         on_metadata, on_error, this) != FLAC__STREAM_DECODER_INIT_STATUS_OK) {
      throw std::bad_alloc();
    }
    const bool finished = run(FLAC__stream_decoder_process_until_end_of_metadata);
    if (!finished)
      refuse(offset_ == input_.size() ? "it is cut off in its header" : "its header is corrupt");
    if (info_.channels == 0) refuse("it has no STREAMINFO block");
    if (info_.sample_rate == 0) refuse("its sample rate is 0");
    decoded_bytes_ = position();
  }

  [[nodiscard]] int64_t channels() const { return info_.channels; }
  [[nodiscard]] int64_t sample_rate() const { return info_.sample_rate; }
  /// It is 0 if the encoder wrote to a pipe, and did not know.
  [[nodiscard]] int64_t declared_frames() const {
    return static_cast<int64_t>(info_.total_samples);
  }

  int64_t count_frames() {
    decode_blocks(declared_frames() > 0 ? std::optional(declared_frames()) : std::nullopt);
    return frames_;
  }

  Tensor read_samples(int64_t frames) {
    Tensor samples = empty({channels(), frames}, {DType::Float32, Device::cpu()});
    rows_ = samples.data_ptr<float>();
    decode_blocks(frames);
    return samples;
  }

 private:
  void decode_blocks(std::optional<int64_t> expected_frames) {
    expected_frames_ = expected_frames;
    run(FLAC__stream_decoder_process_until_end_of_stream);
    if (frames_ == expected_frames_) return;
    if (bad_checksum_) refuse_corruption();
    if (expected_frames_) {
      refuse(
          text("it is cut off: its header declares {} frames, and it has {}. To take what is "
               "there: ffmpeg -i INPUT OUTPUT.flac",
               *expected_frames_, frames_));
    }
    const std::string rest = input_.peek(decoded_bytes_, 8);
    if (!rest.empty() && !rest.starts_with("TAG") && rest != "APETAGEX")
      refuse(text("it is cut off after {} frames", frames_));
  }

  void take_block(const FLAC__FrameHeader& header, const FLAC__int32* const* block) {
    check_cancellation();
    // libFLAC skips what it cannot decode. It also makes up silence for blocks that are missing,
    // which shows as a block that takes no bytes.
    if (skipped_bytes_ || position() == decoded_bytes_) refuse_corruption();
    decoded_bytes_ = position();
    if (header.channels != info_.channels || header.sample_rate != info_.sample_rate)
      refuse(text("its channels or its sample rate change after {} frames", frames_));
    const int64_t first = std::exchange(frames_, frames_ + header.blocksize);
    if (!expected_frames_) return;
    if (frames_ > *expected_frames_)
      refuse(text("it has more than the {} frames that its header declares", *expected_frames_));
    if (rows_ == nullptr) return;
    const float scale = std::ldexp(1.0F, 1 - static_cast<int>(header.bits_per_sample));
    for (int64_t channel = 0; channel < channels(); ++channel) {
      std::transform(block[channel], block[channel] + header.blocksize,
                     rows_ + channel * *expected_frames_ + first,
                     [scale](FLAC__int32 sample) { return static_cast<float>(sample) * scale; });
    }
  }

  bool run(FLAC__bool (*process)(FLAC__StreamDecoder*)) {
    errno = 0;
    const bool finished = process(decoder_.get()) != 0;
    if (failure_) std::rethrow_exception(failure_);
    // libFLAC reports some corrupt metadata as a failed allocation too.
    if (errno == ENOMEM && FLAC__stream_decoder_get_state(decoder_.get()) ==
                               FLAC__STREAM_DECODER_MEMORY_ALLOCATION_ERROR)
      throw std::bad_alloc();
    return finished;
  }

  /// The offset of the first byte that libFLAC has not yet decoded.
  [[nodiscard]] int64_t position() const {
    FLAC__uint64 offset = 0;
    FLAC__stream_decoder_get_decode_position(decoder_.get(), &offset);
    return static_cast<int64_t>(offset);
  }

  /// An exception must not pass through libFLAC's frames, so it waits for `run`.
  bool succeeds(const auto& action) noexcept {
    try {
      if (!failure_) action();
    } catch (...) {
      failure_ = std::current_exception();
    }
    return !failure_;
  }

  static FLAC__StreamDecoderReadStatus on_read(const FLAC__StreamDecoder* /*decoder*/,
                                               FLAC__byte* to, std::size_t* bytes, void* self) {
    auto& reader = *static_cast<FlacReader*>(self);
    const int64_t count =
        std::min(static_cast<int64_t>(*bytes), reader.input_.size() - reader.offset_);
    const bool read = reader.succeeds([&] {
      check_cancellation();
      reader.input_.read(reader.offset_, to, count);
    });
    if (!read) return FLAC__STREAM_DECODER_READ_STATUS_ABORT;
    reader.offset_ += count;
    *bytes = count;
    return count > 0 ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                     : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
  }

  static FLAC__StreamDecoderTellStatus on_tell(const FLAC__StreamDecoder* /*decoder*/,
                                               FLAC__uint64* offset, void* self) {
    *offset = static_cast<FlacReader*>(self)->offset_;
    return FLAC__STREAM_DECODER_TELL_STATUS_OK;
  }

  static FLAC__StreamDecoderWriteStatus on_block(const FLAC__StreamDecoder* /*decoder*/,
                                                 const FLAC__Frame* frame,
                                                 const FLAC__int32* const* block, void* self) {
    auto& reader = *static_cast<FlacReader*>(self);
    return reader.succeeds([&] { reader.take_block(frame->header, block); })
               ? FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE
               : FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
  }

  /// By default, libFLAC reports only STREAMINFO.
  static void on_metadata(const FLAC__StreamDecoder* /*decoder*/,
                          const FLAC__StreamMetadata* metadata, void* self) {
    static_cast<FlacReader*>(self)->info_ = metadata->data.stream_info;
  }

  /// A tag after the last block is reported here too, so only what follows decides on an error.
  static void on_error(const FLAC__StreamDecoder* /*decoder*/,
                       FLAC__StreamDecoderErrorStatus status, void* self) {
    auto& reader = *static_cast<FlacReader*>(self);
    reader.skipped_bytes_ = true;
    if (status == FLAC__STREAM_DECODER_ERROR_STATUS_FRAME_CRC_MISMATCH) reader.bad_checksum_ = true;
  }

  [[noreturn]] void refuse_corruption() const {
    refuse(text("it is corrupt near byte {}", decoded_bytes_));
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    fail(ErrorKind::Format, "{} is a broken FLAC file: {}", input_.name(), cause);
  }

  const EncodedAudio& input_;
  int64_t offset_ = 0;
  int64_t decoded_bytes_ = 0;
  FLAC__StreamMetadata_StreamInfo info_{};
  std::optional<int64_t> expected_frames_;
  int64_t frames_ = 0;
  /// It is null in a pass that only counts.
  float* rows_ = nullptr;
  bool skipped_bytes_ = false;
  bool bad_checksum_ = false;
  std::exception_ptr failure_;
  std::unique_ptr<FLAC__StreamDecoder, void (*)(FLAC__StreamDecoder*)> decoder_;
};

}  // namespace

Sound decode_flac(const EncodedAudio& input) {
  // Speech and music take over 2 bits for a sample. Silence takes far less, so a larger claim may
  // be true, but a first pass must prove it before anything is allocated.
  constexpr int64_t kBelievedSamplesPerByte = 4;
  FlacReader reader(input);
  int64_t frames = reader.declared_frames();
  if (frames == 0 || frames * reader.channels() > kBelievedSamplesPerByte * input.size())
    frames = FlacReader(input).count_frames();
  return {reader.read_samples(frames), reader.sample_rate()};
}

}  // namespace wick::audio
