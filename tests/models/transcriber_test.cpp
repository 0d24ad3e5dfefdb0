#include <wick/models.hpp>

#include "models/tasks/timestamps.hpp"
#include "text_models.hpp"
#include "tiny_families.hpp"

namespace wick::models {
namespace {

// In these tests tokens 0 to 2 are text, 3 is the end, 4 asks for no timestamps, and 5 is time 0.
std::vector<int64_t> allowed_after(const std::vector<int64_t>& generated, float text_score = 9) {
  std::vector<float> scores{text_score, 0, 0, 0, 0, 0, 0, 0, 0};
  TimestampRule{3, 5, 1}(scores, generated);
  std::vector<int64_t> allowed;
  for (int64_t id = 0; id < std::ssize(scores); ++id) {
    if (std::isfinite(scores[id])) allowed.push_back(id);
  }
  return allowed;
}

TEST(Timestamps, ComeFirstAndInPairsAndNeverGoBack) {
  EXPECT_THAT(allowed_after({}), ElementsAre(5, 6));
  EXPECT_THAT(allowed_after({6}), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(allowed_after({6, 1}), ElementsAre(0, 1, 2, 3, 7, 8));
  EXPECT_THAT(allowed_after({6, 1, 8}), ElementsAre(3, 8));
  EXPECT_THAT(allowed_after({6, 1, 7, 7}), ElementsAre(0, 1, 2, 3));
  // Two timestamps together are likelier than the best other token.
  EXPECT_THAT(allowed_after({6, 1}, 0.5), ElementsAre(7, 8));
}

std::string segments_of(const std::vector<int64_t>& tokens) {
  const WindowSegments window = split_at_timestamps(tokens, 5, 99);
  std::string shown;
  for (const TimedTokens& segment : window.segments)
    shown += std::to_string(segment.start) + '-' + std::to_string(segment.end) + ':' +
             std::to_string(segment.text.size()) + ' ';
  return shown + (window.resume_at ? "resume " + std::to_string(*window.resume_at) : "done");
}

TEST(Timestamps, SplitAWindowAndSayWhereTheNextOneStarts) {
  EXPECT_EQ(segments_of({5, 1, 2, 7, 8, 1, 9}), "0-2:2 3-4:1 done");
  EXPECT_EQ(segments_of({5, 1, 2, 7, 8, 1}), "0-2:2 resume 2");
  EXPECT_EQ(segments_of({5, 1, 7, 8}), "0-2:1 resume 2");
  EXPECT_EQ(segments_of({6, 1, 2, 9}), "0-4:2 done");
  EXPECT_EQ(segments_of({5, 1}), "0-99:1 done");
}

class Transcribers : public WithTextModel {
 protected:
  void SetUp() override {
    WithTextModel::SetUp();
    // A window is 12 frames of 10 samples, at 100 samples a second. Tokens 13 to 19 are its
    // timestamps.
    tiny_model("whisper", {}, R"("vocab_size": 20, "max_target_positions": 12)")
        .save_pretrained(folder);
    put("tokenizer.json", std::string(kWordTokenizer));
    put("preprocessor_config.json",
        R"({"feature_size": 4, "sampling_rate": 100, "n_fft": 20, "hop_length": 10})");
    put("generation_config.json",
        R"({"no_timestamps_token_id": 12, "eos_token_id": 8, "max_initial_timestamp_index": 1,
      "lang_to_id": {"<|en|>": 9, "<|de|>": 1}, "task_to_id": {"transcribe": 10, "translate": 11}})");
  }

  static Tensor noise(const Shape& shape) {
    return rand(shape, {.generator = Generator(1), .device = Device::cpu()}) - 0.5;
  }
};

TEST_F(Transcribers, ALongSoundIsHeardToItsEndInOrder) {
  const auto transcriber = loaded<Transcriber>();
  const Transcript transcript = transcriber.transcribe(noise({1000}), 100);
  EXPECT_THAT(transcript.language, testing::AnyOf("en", "de"));
  ASSERT_GE(transcript.segments.size(), 8);
  EXPECT_TRUE(std::ranges::is_sorted(transcript.segments, {}, &TranscriptSegment::start));
  EXPECT_GT(transcript.segments.back().start, 8.5);
  std::string joined;
  for (const TranscriptSegment& segment : transcript.segments) joined += segment.text;
  EXPECT_EQ(transcript.text, joined);

  transcriber.save_pretrained(folder / "copy");
  const auto copy = Transcriber::from_pretrained((folder / "copy").string(), {test_device()});
  EXPECT_EQ(copy.transcribe(noise({1000}).expand({2, -1}), 100, {transcript.language}).text,
            transcript.text);
}

TEST_F(Transcribers, CheckTheirSoundAndTheirLanguage) {
  const auto transcriber = loaded<Transcriber>();
  EXPECT_THAT(transcriber.transcribe(noise({0}), 100).segments, testing::IsEmpty());
  EXPECT_EQ(transcriber.features(noise({50}), 200).shape(), Shape({4, 12}));
  EXPECT_EQ(transcriber.transcribe(noise({50}), 100, {"German"}).language, "de");
  EXPECT_FAILS(transcriber.transcribe(noise({50}), 100, {"fr"}), Value, "it has de, en");
  EXPECT_FAILS(transcriber.transcribe(noise({100, 2}), 100), Shape, "[channels, frames]");
  EXPECT_FAILS(transcriber.transcribe(noise({50}) / 0, 100), Value, "NaN or infinite");
  EXPECT_FAILS(transcriber.transcribe(arange(50), 100), DType, "floats from -1 to 1");
  EXPECT_FAILS(loaded<TextGenerator>(), Format, "`wick transcribe`");
}

}  // namespace
}  // namespace wick::models
