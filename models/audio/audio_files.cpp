// Recognises an audio file's format by its magic bytes, and passes it to its decoder.
#include <wick/audio.hpp>

#include <array>

#include "base/thread_state.hpp"
#include "models/audio/encoded_audio.hpp"

namespace wick::audio {
namespace {

struct AudioSignature {
  std::string_view format;
  std::size_t offset;
  std::string_view bytes;
};

/// The first that matches wins.
constexpr auto kAudioSignatures = std::to_array<AudioSignature>({
    {"big-endian WAV", 0, "RIFX"},
    {"WAV", 8, "WAVE"},
    {"FLAC", 0, "fLaC"},
    {"Ogg Opus", 28, "OpusHead"},
    {"Ogg Vorbis", 28, "\x01vorbis"},
    {"Ogg", 0, "OggS"},
    {"M4A", 4, "ftypM4A"},
    {"MP4", 4, "ftyp"},
    {"WebM or Matroska", 0, "\x1a\x45\xdf\xa3"},
    {"WMA", 0, "\x30\x26\xb2\x75"},
    {"AIFF", 8, "AIF"},
    {"AVI", 8, "AVI "},
    {"AMR", 0, "#!AMR"},
    {"CAF", 0, "caff"},
    {"Sun AU", 0, ".snd"},
    {"Wave64", 0, "riff\x2e\x91"},
    {"WavPack", 0, "wvpk"},
    {"Monkey's Audio", 0, "MAC "},
    {"NIST SPHERE", 0, "NIST_1A"},
    {"AC-3", 0, "\x0b\x77"},
    {"MIDI", 0, "MThd"},
});

/// An unknown format gives "".
std::string_view audio_format_of(const EncodedAudio& input) {
  const std::string start = input.peek(0, 64);
  for (const auto& [format, offset, bytes] : kAudioSignatures) {
    if (offset < start.size() && start.compare(offset, bytes.size(), bytes) == 0) return format;
  }
  // MPEG's frames start with 11 set bits, and then give their version and layer.
  if (start.size() < 2 || start[0] != '\xff') return "";
  switch (static_cast<unsigned char>(start[1]) & 0xe6U) {
    case 0xe0: return "AAC";
    case 0xe2: return "MP3";
    case 0xe4: return "MP2";
    default: return "";
  }
}

/// Some taggers put ID3v2 tags in front of a file of any format.
void skip_id3_tags(EncodedAudio& input) {
  constexpr std::int64_t kHeaderBytes = 10;
  constexpr unsigned kHasFooter = 0x10;
  for (;;) {
    check_cancellation();
    const std::string header = input.peek(0, kHeaderBytes);
    if (header.size() < kHeaderBytes || !header.starts_with("ID3")) return;
    std::int64_t bytes = 0;
    for (const unsigned char digit : header.substr(6)) bytes = bytes * 128 + digit % 128;
    bytes += kHeaderBytes * ((static_cast<unsigned char>(header[5]) & kHasFooter) != 0 ? 2 : 1);
    if (bytes >= input.size())
      fail(ErrorKind::Format, "{} is cut off: nothing follows its ID3 tag", input.name());
    input.skip(bytes);
  }
}

Sound decode_any_audio(EncodedAudio input) {
  if (input.size() == 0) fail(ErrorKind::Format, "{} is empty", input.name());
  skip_id3_tags(input);
  const std::string_view format = audio_format_of(input);
  if (format == "WAV") return decode_wav(input);
  if (format == "FLAC") return decode_flac(input);
  if (!format.empty()) input.refuse_format(format);
  fail(ErrorKind::Format,
       "{} is not a WAV or FLAC file. If it has sound, convert it: ffmpeg -i INPUT -vn OUTPUT.flac",
       input.name());
}

}  // namespace

Sound read_audio(const std::filesystem::path& path) {
  const os::InputFile file(path.string());
  return decode_any_audio(EncodedAudio(file));
}

Sound decode_audio(std::span<const std::byte> bytes) {
  return decode_any_audio(EncodedAudio(bytes));
}

}  // namespace wick::audio
