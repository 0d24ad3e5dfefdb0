#include "tokenizer/samples.hpp"

namespace wick::models {
namespace {

using Spans = std::vector<TextSpan>;

Spans offsets_of(const Tokenizer& tokenizer, std::string_view input) {
  return tokenizer.encode(input, {.add_special_tokens = false, .return_offsets = true}).offsets;
}

TEST(TokenOffsets, CountBytesOfTheTextBeforeItIsNormalized) {
  const Tokenizer bert = Tokenizer::from_json(bert_json());
  // The text has a soft hyphen, which is dropped, and an "Á" of two bytes.
  const Encoding encoding = bert.encode("\u00AD ÁBC中! xyz[SEP]", {.return_offsets = true});
  EXPECT_EQ(encoding.input_ids, (Ids{2, 7, 9, 11, 10, 1, 3, 3}));
  EXPECT_EQ(encoding.offsets,
            (Spans{{0, 0}, {3, 6}, {6, 7}, {7, 10}, {10, 11}, {12, 15}, {15, 20}, {0, 0}}));
  EXPECT_EQ(encoding.word_ids, (Ids{-1, 0, 0, 1, 2, 3, 4, -1}));
  EXPECT_EQ(encoding.sequence_ids, (Ids{-1, 0, 0, 0, 0, 0, 0, -1}));
}

TEST(TokenOffsets, AreOnlyGivenOnRequest) {
  const Tokenizer bert = Tokenizer::from_json(bert_json());
  const Encoding plain = bert.encode("a b");
  EXPECT_TRUE(plain.offsets.empty() && plain.word_ids.empty() && plain.sequence_ids.empty());
  EXPECT_FAILS(bert.encode_batch({"a"}, {.return_offsets = true}), Value, "a batch has no offsets");
}

TEST(TokenOffsets, FollowAPairThroughTruncationAndPadding) {
  const Encoding encoding = Tokenizer::from_json(bert_json())
                                .encode_pair("a", "a b  c",
                                             {.max_length = 6,
                                              .pad_to_multiple_of = 7,
                                              .padding_side = TextSide::Left,
                                              .truncation_side = TextSide::Left,
                                              .return_offsets = true});
  EXPECT_EQ(encoding.input_ids, (Ids{0, 2, 4, 3, 5, 6, 3}));
  EXPECT_EQ(encoding.offsets, (Spans{{0, 0}, {0, 0}, {0, 1}, {0, 0}, {2, 3}, {5, 6}, {0, 0}}));
  EXPECT_EQ(encoding.word_ids, (Ids{-1, -1, 0, -1, 1, 2, -1}));
  EXPECT_EQ(encoding.sequence_ids, (Ids{-1, -1, 0, -1, 1, 1, -1}));
}

TEST(TokenOffsets, OfByteTokensHoldTheWholeCharacter) {
  EXPECT_EQ(offsets_of(Tokenizer::from_json(gpt2_json()), "bcé"), (Spans{{0, 2}, {2, 4}, {2, 4}}));
}

TEST(TokenOffsets, LoseTheirSpacesIfThePostProcessorTrims) {
  std::string json = gpt2_json();
  EXPECT_EQ(offsets_of(Tokenizer::from_json(json), "b a "), (Spans{{0, 1}, {2, 3}, {4, 4}}));
  json.insert(json.size() - 1,
              R"(, "post_processor": {"type": "ByteLevel", "trim_offsets": false})");
  EXPECT_EQ(offsets_of(Tokenizer::from_json(json), "b a "), (Spans{{0, 1}, {1, 3}, {3, 4}}));
}

TEST(TokenOffsets, OfAnExpandedCharacterAreAllThatCharacter) {
  const Tokenizer bert = Tokenizer::from_json(bert_json(R"("normalizer": {"type": "NFKC"})"));
  // "℀" becomes "a/c".
  EXPECT_EQ(offsets_of(bert, "℀ b"), (Spans{{0, 3}, {0, 3}, {0, 3}, {4, 5}}));
}

}  // namespace
}  // namespace wick::models
