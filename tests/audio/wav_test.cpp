#include <wick/models/audio.h>

#include <bit>

#include "audio/audio_files.hpp"
#include "capi/handles.hpp"

namespace wick::audio {
namespace {

const Wav kHalves{.data = packed({16384, -16384, 0}, 2)};

TEST(Wav, IntegersOfEachWidthHaveAFullScaleOfOne) {
  for (const bool extensible : {false, true}) {
    for (const int bytes : {1, 2, 3, 4}) {
      const int64_t full = int64_t{1} << (8 * bytes - 1);
      const int64_t zero = bytes == 1 ? 128 : 0;
      const Wav wav{.data = packed({zero - full, zero + full / 2, zero, zero - 1}, bytes),
                    .bits = 8 * bytes,
                    .extensible = extensible};
      EXPECT_THAT(heard(wav.file()).samples,
                  HasValues({-1, 0.5, 0, -1 / static_cast<double>(full)}));
    }
  }
  EXPECT_THAT(heard(Wav{.data = little(0x400000, 3), .bits = 20}.file()).samples, HasValues({0.5}));
}

TEST(Wav, FloatsAreNotClipped) {
  const Wav single{.data = little(std::bit_cast<std::int32_t>(-1.5F)), .tag = 3, .bits = 32};
  EXPECT_THAT(heard(single.file()).samples, HasValues({-1.5}));
  const Wav wide{
      .data = little(std::bit_cast<int64_t>(2.25), 8), .tag = 3, .bits = 64, .extensible = true};
  EXPECT_THAT(heard(wide.file()).samples, HasValues({2.25}));
}

TEST(Wav, CompandedCodesGiveTheLevelsOfG711) {
  const Wav a_law{.data = packed({0xd5, 0x55, 0xc5, 0xaa, 0x2a}, 1), .tag = 6, .bits = 8};
  EXPECT_THAT(heard(a_law.file()).samples * 32768, HasValues({8, -8, 264, 32256, -32256}));
  const Wav mu_law{.data = packed({0xff, 0x7e, 0xef, 0x80, 0x00}, 1), .tag = 7, .bits = 8};
  EXPECT_THAT(heard(mu_law.file()).samples * 32768, HasValues({0, -8, 132, 32124, -32124}));
}

TEST(Wav, EachChannelIsARow) {
  // This is long enough to be read in several pieces.
  const Tensor frames = randint(-32768, 32768, {50'001, 3});
  const Sound sound =
      heard(Wav{.data = bits_of(frames.to(DType::Int16)), .channels = 3, .rate = 44100}.file());
  EXPECT_EQ(sound.sample_rate, 44100);
  EXPECT_EQ(sound.samples.dtype(), DType::Float32);
  EXPECT_THAT(sound.samples, IsNear(frames.t().to(DType::Float32) / 32768));
  EXPECT_EQ(heard(Wav{.channels = 2, .after = riff_chunk("LIST", "")}.file()).samples.shape(),
            Shape({2, 0}));
}

TEST(Wav, OtherChunksAndTagsAreSkipped) {
  const std::string list = riff_chunk("LIST", std::string(999, 'x'));
  const std::string id3 = "ID3\4" + little(0, 5) + "\1x";
  const std::string data = riff_chunk("data", kHalves.data);
  for (const std::string& file : {
           Wav{.data = kHalves.data, .before = list, .after = list}.file(),
           Wav{.data = kHalves.data, .before = list.substr(0, list.size() - 1)}.file(),
           riff_chunk("RIFF", "WAVE" + data + kHalves.format()),
           id3 + kHalves.file(),
           (kHalves.file() + id3).append(list),
           kHalves.file() + std::string(100'000, '\0'),
       }) {
    EXPECT_THAT(heard(file).samples, HasValues({0.5, -0.5, 0}));
  }
}

TEST(Wav, APipesUnknownSizeMeansAllThatFollows) {
  const auto piped = [](int64_t size) {
    return "RIFF" + little(std::min<int64_t>(size + 36, 0xffffffff)) + "WAVE" +
           Wav{.bits = 24}.format() + "data" + little(size) + little(0x400000, 3);
  };
  for (const int64_t size : std::vector<int64_t>{0, 0xffffffff, 0x80000000, 0x7fffefff}) {
    EXPECT_THAT(heard(piped(size)).samples, HasValues({0.5}));
    EXPECT_THAT(heard(piped(size) + '\0').samples, HasValues({0.5}));
    EXPECT_FAILS(heard(piped(size) + "ab"), Format, "cut off in the middle of a frame");
  }
}

TEST(Wav, Rf64HasItsSizesInAChunk) {
  const auto rf64 = [](int64_t riff_bytes, int64_t data_bytes) {
    return "RF64" + little(-1) + "WAVE" +
           riff_chunk("ds64", packed({riff_bytes, data_bytes, 0}, 8) + little(0)) +
           kHalves.format() + "data" + little(-1) + kHalves.data;
  };
  EXPECT_THAT(heard(rf64(86, 6) + riff_chunk("LIST", "")).samples, HasValues({0.5, -0.5, 0}));
  EXPECT_THAT(heard(rf64(0, 0)).samples, HasValues({0.5, -0.5, 0}));
  EXPECT_FAILS(heard(rf64(78, int64_t{1} << 40)), Format,
               "declares 1099511627776 bytes of samples, and it has 6");
}

TEST(Wav, EachTruncationIsAnErrorThatSaysSo) {
  const std::string file =
      Wav{.data = kHalves.data, .extensible = true, .before = riff_chunk("fact", "abc")}.file();
  for (std::size_t size = 12; size < file.size(); ++size)
    EXPECT_FAILS(heard(file.substr(0, size)), Format, "cut off") << size;
}

TEST(Wav, SamplesBeyondTheDeclaredSizeAreNotDroppedInSilence) {
  const std::string more = std::string(1000, '\0') + std::string(1000, 'x');
  EXPECT_FAILS(heard(kHalves.file() + more), Format, "2000 bytes follow the samples");
  EXPECT_FAILS(heard(kHalves.file() + kHalves.file()), Format, "a second file follows");
}

TEST(Wav, ABadHeaderIsNamed) {
  EXPECT_FAILS(heard(Wav{.channels = 0}.file()), Format, "it has no channels");
  EXPECT_FAILS(heard(Wav{.rate = 0}.file()), Format, "its sample rate is 0");
  EXPECT_FAILS(heard(Wav{.bits = 64}.file()), Format, "the 64-bit PCM WAV format");
  EXPECT_FAILS(heard(Wav{.tag = 0x11, .bits = 4}.file()), Format, "the ADPCM WAV format");
  EXPECT_FAILS(heard(kHalves.file().replace(32, 1, "\4")), Format, "its frames have 4 bytes");
  EXPECT_FAILS(heard(riff_chunk("RIFF", "WAVE" + kHalves.format())), Format, "no \"data\" chunk");
  EXPECT_FAILS(heard(riff_chunk("RIFF", "WAVE" + riff_chunk("fmt ", "ab"))), Format, "too short");
  EXPECT_FAILS(heard(Wav{.before = std::string(80'000, '\0')}.file()), Format,
               "more than 10000 chunks");
}

TEST(Wav, ReadingCanBeCancelled) {
  const std::atomic<bool> stop = true;
  const CancelWhen guard(stop);
  EXPECT_FAILS(heard(kHalves.file()), Cancelled, "");
}

using AudioFile = WithFolder;

TEST_F(AudioFile, TheContentDecidesAndErrorsNameTheFile) {
  EXPECT_THAT(read_audio(write("a.mp3", kHalves.file())).samples, HasValues({0.5, -0.5, 0}));
  EXPECT_FAILS(
      read_audio(write("b.wav", "ID3\4" + little(0, 6) + "\xff\xfb")), Format,
      "b.wav is in the MP3 format, which Wick lacks. Convert it to WAV or FLAC: ffmpeg -i");
  EXPECT_FAILS(read_audio(write("c.wav", "1234ftypM4A ")), Format, "c.wav is in the M4A format");
  EXPECT_FAILS(read_audio(write("d.wav", "OggS")), Format, "d.wav is in the Ogg format");
  EXPECT_FAILS(read_audio(write("e.wav", "words")), Format, "e.wav is not a WAV or FLAC file");
  EXPECT_FAILS(read_audio(write("f.wav", "")), Format, "f.wav is empty");
  EXPECT_FAILS(read_audio(write("g.wav", "ID3\4abcdefgh")), Format, "g.wav is cut off");
  EXPECT_FAILS(read_audio(folder / "h.wav"), Io, "h.wav");
}

TEST_F(AudioFile, TheCAbiReadsAndResamples) {
  wick_tensor samples = 0;
  wick_tensor doubled = 0;
  int64_t rate = 0;
  ASSERT_EQ(wick_read_audio(write("a.wav", kHalves.file()).c_str(), &samples, &rate), nullptr);
  EXPECT_EQ(rate, 8000);
  ASSERT_EQ(wick_resample_audio(samples, rate, 16000, &doubled), nullptr);
  EXPECT_EQ(capi::tensor_at(doubled).shape(), Shape({1, 6}));
  for (const wick_tensor each : {samples, doubled}) EXPECT_EQ(wick_free(each), nullptr);

  wick_error* error = wick_decode_audio(nullptr, 0, &samples, nullptr);
  ASSERT_NE(error, nullptr);
  EXPECT_THAT(wick_error_message(error), testing::HasSubstr("the sample rate"));
  wick_error_free(error);
}

}  // namespace
}  // namespace wick::audio
