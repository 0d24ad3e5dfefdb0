#include <numeric>

#include "audio/audio_files.hpp"

namespace wick::audio {
namespace {

std::string in_one(const std::vector<std::string>& pieces) {
  return std::accumulate(pieces.begin(), pieces.end(), std::string());
}

Tensor noise(int64_t channels = 2, int bits = 16) {
  return randint(-(1 << (bits - 1)), 1 << (bits - 1), {channels, 200});
}

TEST(Flac, GivesTheSamplesThatWereEncodedWhetherOrNotItKnowsTheirNumber) {
  for (const auto& [channels, bits] : {std::pair{1, 8}, {2, 16}, {3, 20}, {8, 24}}) {
    for (const int64_t declared : {0, 200}) {
      const Tensor samples = noise(channels, bits);
      const Sound sound = heard(in_one(flac_pieces(samples, bits, declared)));
      EXPECT_EQ(sound.sample_rate, 22050);
      EXPECT_THAT(sound.samples, IsNear(samples.to(DType::Float32) / (1 << (bits - 1))));
    }
  }
}

TEST(Flac, TagsOnEitherSideAreSkipped) {
  const Tensor samples = noise();
  const std::string id3v2 = "ID3\4" + little(0, 4) + "\1\2" + std::string(130, '\xff');
  const std::string id3v1 = "TAG" + std::string(125, 'x');
  for (const int64_t declared : {0, 200}) {
    EXPECT_THAT(
        heard(in_one({id3v2, in_one(flac_pieces(samples, 16, declared)), id3v1})).samples * 32768,
        IsNear(samples.to(DType::Float32)));
  }
}

TEST(Flac, SilenceMayBeFarLongerThanItsFile) {
  const Tensor silence = zeros({2, 10'000});
  EXPECT_THAT(heard(in_one(flac_pieces(silence, 16, 10'000))).samples, IsNear(silence));
}

TEST(Flac, AWrongLengthIsAnErrorAndIsNeverAllocated) {
  const int64_t before = memory_stats().allocated_bytes;
  reset_peak_memory_stats();
  EXPECT_FAILS(heard(in_one(flac_pieces(noise(), 16, 1 << 30))), Format,
               "declares 1073741824 frames, and it has 200");
  EXPECT_LT(memory_stats().peak_allocated_bytes - before, 1 << 20);
  EXPECT_FAILS(heard(in_one(flac_pieces(noise(), 16, 128))), Format, "more than the 128 frames");
}

TEST(Flac, EachTruncationIsAnErrorThatSaysSo) {
  const std::string file = in_one(flac_pieces(noise(1), 16, 200));
  for (std::size_t size = 4; size < file.size(); ++size)
    EXPECT_FAILS(heard(file.substr(0, size)), Format, "cut off") << size;
  const std::string piped = in_one(flac_pieces(noise(), 16, 0));
  EXPECT_FAILS(heard(piped.substr(0, piped.size() - 1)), Format, "cut off after 192 frames");
}

TEST(Flac, ADamagedOrMissingBlockIsNotReplacedBySilence) {
  for (const int64_t declared : {0, 200}) {
    const std::vector<std::string> whole = flac_pieces(noise(), 16, declared);
    for (std::size_t block = 1; block < whole.size(); ++block) {
      std::vector<std::string> pieces = whole;
      ++pieces[block].back();
      EXPECT_FAILS(heard(in_one(pieces)), Format, "it is corrupt near byte") << block;
    }
    EXPECT_FAILS(heard(whole[0] + whole[1] + whole[3] + whole[4]), Format, "corrupt");
    EXPECT_FAILS(heard(in_one(whole) + in_one(whole)), Format, "corrupt");
  }
}

TEST(Flac, CorruptMetadataIsNotTakenForALackOfMemory) {
  // This puts in an APPLICATION block that is too short for its id.
  const std::string file = in_one(flac_pieces(noise(), 16, 200)).insert(42, little(2));
  EXPECT_FAILS(heard(file), Format, "broken FLAC file");
}

TEST(Flac, TheChannelsCannotChange) {
  const std::string mixed = flac_pieces(noise(2), 16, 64)[0] + flac_pieces(noise(1), 16, 64)[1];
  EXPECT_FAILS(heard(mixed), Format, "its channels or its sample rate change");
}

}  // namespace
}  // namespace wick::audio
