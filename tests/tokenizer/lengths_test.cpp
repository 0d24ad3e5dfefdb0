#include "tokenizer/samples.hpp"

namespace wick::models {
namespace {

Tokenizer bert() { return Tokenizer::from_json(bert_json()); }

TEST(PostProcessor, PairsHaveTypes) {
  const Encoding pair = bert().encode_pair("a", "b c");
  EXPECT_EQ(pair.input_ids, (Ids{2, 4, 3, 5, 6, 3}));
  EXPECT_EQ(pair.token_type_ids, (Ids{0, 0, 0, 1, 1, 1}));
  const Tokenizer roberta = Tokenizer::from_json(bert_json(
      R"("post_processor": {"type": "RobertaProcessing", "cls": ["", 2], "sep": ["", 3]})"));
  EXPECT_EQ(roberta.encode_pair("a", "b").input_ids, (Ids{2, 4, 3, 3, 5, 3}));
  EXPECT_EQ(roberta.encode_pair("a", "b").token_type_ids, Ids(6, 0));
}

TEST(PostProcessor, FollowsATemplate) {
  const Tokenizer tokenizer = Tokenizer::from_json(bert_json(R"("post_processor": {
      "type": "Sequence", "processors": [{"type": "ByteLevel"}, {"type": "TemplateProcessing",
        "single": [{"Sequence": {"id": "A", "type_id": 0}},
                   {"SpecialToken": {"id": "e", "type_id": 2}}],
        "pair": [{"Sequence": {"id": "B", "type_id": 1}}, {"Sequence": {"id": "A", "type_id": 0}}],
        "special_tokens": {"e": {"ids": [3, 2]}}}]})"));
  EXPECT_EQ(tokenizer.encode("a b", {.max_length = 3}).input_ids, (Ids{4, 3, 2}));
  EXPECT_EQ(tokenizer.encode("a").token_type_ids, (Ids{0, 2, 2}));
  EXPECT_EQ(tokenizer.encode_pair("a", "b").input_ids, (Ids{5, 4}));
}

TEST(Truncation, LeavesRoomForSpecialTokens) {
  EXPECT_EQ(bert().encode("a b c", {.max_length = 4}).input_ids, (Ids{2, 4, 5, 3}));
  EXPECT_EQ(bert().encode("a b c", {.max_length = 4, .truncation_side = TextSide::Left}).input_ids,
            (Ids{2, 5, 6, 3}));
  EXPECT_EQ(bert().encode("a b c", {.add_special_tokens = false, .max_length = 1}).input_ids,
            Ids{4});
  EXPECT_FAILS(bert().encode("a", {.max_length = 1}), Value, "the special tokens alone are 2");
}

TEST(Truncation, SharesTheRoomOfAPair) {
  const auto ids = [](TruncationStrategy strategy, int64_t length) {
    return bert().encode_pair("a a a a", "b b", {false, {}, strategy, length}).input_ids;
  };
  EXPECT_EQ(ids(TruncationStrategy::LongestFirst, 5), (Ids{4, 4, 4, 5, 5}));
  EXPECT_EQ(ids(TruncationStrategy::LongestFirst, 3), (Ids{4, 4, 5}));
  EXPECT_EQ(ids(TruncationStrategy::OnlyFirst, 3), (Ids{4, 5, 5}));
  EXPECT_EQ(ids(TruncationStrategy::OnlySecond, 5), (Ids{4, 4, 4, 4, 5}));
  EXPECT_FAILS(ids(TruncationStrategy::OnlySecond, 4), Value, "the other has 4 tokens");
}

TEST(Padding, ABatchIsAsLongAsItsLongestRow) {
  const BatchEncoding batch = bert().encode_batch({"a b", ""});
  EXPECT_EQ(batch.input_ids.shape(), (Shape{2, 4}));
  EXPECT_EQ(batch.input_ids.dtype(), DType::Int64);
  EXPECT_THAT(batch.input_ids, HasValues({2, 4, 5, 3, 2, 3, 0, 0}));
  EXPECT_THAT(batch.attention_mask, HasValues({1, 1, 1, 1, 1, 1, 0, 0}));
  EXPECT_EQ(bert().encode_batch(Words()).input_ids.shape(), (Shape{0, 0}));
  EXPECT_THAT(bert().encode_pair_batch(Words{"a", ""}, Words{"", ""}).token_type_ids,
              HasValues({0, 0, 0, 1, 0, 0, 1, 0}));
  EXPECT_FAILS(bert().encode_pair_batch(Words{"a"}, Words()), Value, "1 first texts with 0");
}

TEST(Padding, UsesThePadTokenOfAFileThatDoesNotPad) {
  const Tokenizer tokenizer = of_bytes(R"("added_tokens": [{"content": "<pad>"}])");
  EXPECT_EQ(tokenizer.encode("a", {.pad_to_multiple_of = 3}).input_ids, (Ids{'a', 1, 256}));
}

constexpr const char* kFiledLengths = R"(
    "truncation": {"max_length": 4, "strategy": "LongestFirst", "stride": 2},
    "padding": {"strategy": {"Fixed": 6}, "direction": "Left", "pad_id": 1, "pad_type_id": 7,
                "pad_to_multiple_of": 8})";

using Lengths = WithFolder;

// transformers' AutoTokenizer does neither.
TEST_F(Lengths, AFileThatCutsAndPadsDoesNeitherUnasked) {
  const std::string json = bert_json(kFiledLengths);
  for (const Tokenizer& tokenizer :
       {Tokenizer::from_json(json), Tokenizer::from_file(write("tokenizer.json", json)),
        Tokenizer::from_pretrained(folder.string())}) {
    EXPECT_EQ(tokenizer.encode("a b c a b c").input_ids, (Ids{2, 4, 5, 6, 4, 5, 6, 3}));
    EXPECT_EQ(tokenizer.encode("a").input_ids, (Ids{2, 4, 3}));
    EXPECT_EQ(tokenizer.encode_pair("a b", "c").input_ids, (Ids{2, 4, 5, 3, 6, 3}));
    EXPECT_THAT(tokenizer.encode_batch({"a b c", "a"}).input_ids,
                HasValues({2, 4, 5, 6, 3, 1, 1, 2, 4, 3}));
  }
}

TEST_F(Lengths, TheTokenizersConfigComesBeforeItsFile) {
  (void)write("tokenizer.json", bert_json(kFiledLengths));
  (void)write("tokenizer_config.json", R"({"model_max_length": 5, "truncation_side": "left",
      "padding_side": "right", "pad_token": {"content": "[PAD]"}})");
  const Tokenizer tokenizer = Tokenizer::from_pretrained(folder.string());
  EXPECT_EQ(tokenizer.encode("a b c a").input_ids, (Ids{2, 4, 5, 6, 4, 3}));
  EXPECT_EQ(tokenizer.encode("a b c a", {.truncation = TruncationStrategy::LongestFirst}).input_ids,
            (Ids{2, 5, 6, 4, 3}));
  EXPECT_EQ(tokenizer.encode("a", {.padding = PaddingStrategy::MaxLength}).input_ids,
            (Ids{2, 4, 3, 0, 0}));
}

TEST(Padding, TheFileFillsInWhatOptionsLeaveOpen) {
  const Tokenizer tokenizer = Tokenizer::from_json(bert_json(kFiledLengths));
  const Encoding as_filed = tokenizer.encode(
      "a b c",
      {.padding = PaddingStrategy::MaxLength, .truncation = TruncationStrategy::LongestFirst});
  EXPECT_EQ(as_filed.input_ids, (Ids{1, 1, 2, 4, 5, 3}));
  EXPECT_EQ(as_filed.attention_mask, (Ids{0, 0, 1, 1, 1, 1}));
  EXPECT_EQ(as_filed.token_type_ids, (Ids{7, 7, 0, 0, 0, 0}));
  const auto ids = [&](const EncodeOptions& options) {
    return tokenizer.encode("a b c", options).input_ids;
  };
  EXPECT_EQ(ids({.padding = PaddingStrategy::MaxLength,
                 .max_length = 7,
                 .padding_side = TextSide::Right,
                 .pad_id = 9}),
            (Ids{2, 4, 5, 6, 3, 9, 9}));
  EXPECT_EQ(ids({.truncation = TruncationStrategy::DoNotTruncate, .max_length = 2}),
            (Ids{2, 4, 5, 6, 3}));
}

TEST(Padding, RefusesOptionsThatMakeNoSense) {
  const auto encode = [](const EncodeOptions& options) { return bert().encode("a", options); };
  EXPECT_FAILS(encode({.padding = PaddingStrategy::MaxLength}), Value, "needs max_length");
  EXPECT_FAILS(encode({.truncation = TruncationStrategy::OnlyFirst}), Value, "needs max_length");
  EXPECT_FAILS(encode({.max_length = -1}), Value, "max_length is -1");
  EXPECT_FAILS(encode({.pad_to_multiple_of = 0}), Value, "pad_to_multiple_of is 0");
  EXPECT_FAILS(encode({.padding = PaddingStrategy::MaxLength, .max_length = INT64_MAX}), Value,
               "to 16777216");
}

}  // namespace
}  // namespace wick::models
