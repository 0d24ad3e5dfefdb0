#include "tokenizer/samples.hpp"

namespace wick::models {
namespace {

/// What each step gives, and then what `finish` does. Together they must be what `decode` gives.
Words streamed(const Tokenizer& tokenizer, const Ids& ids) {
  DecodeStream stream(tokenizer);
  Words pieces;
  for (const int64_t id : ids) pieces.push_back(stream.step(id));
  pieces.push_back(stream.finish());
  std::string joined;
  for (const std::string& piece : pieces) joined += piece;
  EXPECT_EQ(joined, tokenizer.decode(ids));
  return pieces;
}

Tokenizer with_decoders(const std::string& steps) {
  return of_bytes(R"("added_tokens": [{"content": "_a"}, {"content": "b_"}],
                     "decoder": {"type": "Sequence", "decoders": [)" +
                  steps + "]}");
}

TEST(Decode, WordPieceJoinsPartsAndTidiesPunctuation) {
  const Tokenizer bert = Tokenizer::from_json(bert_json());
  EXPECT_EQ(streamed(bert, {2, 7, 9, 4, 10}), (Words{"", "ab", "c", " a", "!", ""}));
  EXPECT_EQ(bert.decode({2, 4, 3}, {.skip_special_tokens = false}), "[CLS] a [SEP]");
}

TEST(Decode, AnIdWithNoTokenGivesNoText) {
  const Tokenizer gpt2 = Tokenizer::from_json(gpt2_json());
  EXPECT_EQ(gpt2.decode({0, 99, INT64_MAX, 1}), "ab");
  EXPECT_FAILS(gpt2.decode({-100}), Index, "-100");
}

TEST(Decode, AStreamWaitsForWholeCharacters) {
  const Tokenizer gpt2 = Tokenizer::from_json(gpt2_json());
  EXPECT_EQ(streamed(gpt2, {10, 4, 12, 5}), (Words{" a", "", "", "é", ""}));
  EXPECT_EQ(streamed(gpt2, {5, 4, 0, 4}), (Words{"\uFFFD", "", "\uFFFDa", "", "\uFFFD"}));
}

TEST(Decode, ACutCharacterIsOneReplacement) {
  // "ðŁĺ" spells the first three of the four bytes of an emoji.
  const Tokenizer tokenizer = of_bytes(R"("added_tokens": [{"content": "ðŁĺ!"}, {"content": "中é"}],
                  "decoder": {"type": "ByteLevel"})");
  EXPECT_EQ(tokenizer.decode({256, 257}), "\uFFFD!中é");
}

TEST(Decode, AFinishedStreamIsAsNew) {
  DecodeStream stream(Tokenizer::from_json(bert_json()));
  EXPECT_EQ(stream.step(4), "a");
  EXPECT_EQ(stream.finish(), "");
  EXPECT_EQ(stream.step(5), "b");
}

TEST(Decode, Llama2DropsOnlyTheFirstSpaceAndStillStreams) {
  const Tokenizer llama = with_decoders(R"(
      {"type": "Replace", "pattern": {"String": "_"}, "content": " "}, {"type": "ByteFallback"},
      {"type": "Fuse"}, {"type": "Strip", "content": " ", "start": 1, "stop": 0})");
  EXPECT_EQ(streamed(llama, {256, 0xC3, 0xA9, 256}), (Words{"a", "", "", "é a", ""}));
  EXPECT_EQ(streamed(llama, {'x', 0xC3}), (Words{"", "", "\uFFFD\uFFFD"}));
}

TEST(Decode, AStepThatNeedsTheWholeTextWaitsForIt) {
  const Tokenizer tokenizer = with_decoders(
      R"({"type": "Fuse"}, {"type": "Strip", "content": "_", "start": 0, "stop": 1})");
  EXPECT_EQ(streamed(tokenizer, {257, 257}), (Words{"", "", "b_b"}));
}

TEST(Decode, MarksOfWordsBecomeSpaces) {
  EXPECT_EQ(streamed(with_decoders(R"({"type": "BPEDecoder", "suffix": "_"})"), {257, 257}),
            (Words{"", "b ", "b"}));
  EXPECT_EQ(streamed(with_decoders(R"({"type": "Metaspace", "replacement": "_"})"), {256, 256}),
            (Words{"a", " a", ""}));
}

}  // namespace
}  // namespace wick::models
