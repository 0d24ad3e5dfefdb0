#include <wick/models/tokenizer.h>

#include <array>

#include "support/c_abi.hpp"
#include "tokenizer/samples.hpp"

namespace wick::models {
namespace {

wick_string lent(const std::string& text) { return {text.data(), std::ssize(text)}; }

std::string taken(wick_string text) {
  std::string copy(text.items, text.count);
  wick_buffer_free(text.items);
  return copy;
}

Ids taken(wick_ints list) {
  Ids copy(list.items, list.items + list.count);
  wick_buffer_free(list.items);
  return copy;
}

class CTokenizer : public CAbi {
 protected:
  void SetUp() override {
    CAbi::SetUp();
    OK(wick_tokenizer_from_json(lent(gpt2_json()), &gpt2));
  }
  void TearDown() override {
    OK(wick_free(gpt2));
    CAbi::TearDown();
  }

  wick_tokenizer gpt2 = 0;
  wick_ints ids{};
  wick_string piece{};
};

TEST_F(CTokenizer, OffsetsAndWindowsComeAsStartsAndEnds) {
  const std::string input = "bc é";
  const wick_string lent_input = lent(input);
  wick_ints bounds{};
  OK(wick_tokenizer_encode_with_offsets(gpt2, {&lent_input, 1}, {}, &ids, nullptr, nullptr, &bounds,
                                        nullptr, nullptr));
  EXPECT_EQ(taken(ids), (Ids{7, 3, 4, 5}));
  EXPECT_EQ(taken(bounds), (Ids{0, 2, 3, 3, 3, 5, 3, 5}));
  REFUSED(wick_tokenizer_encode_with_offsets(gpt2, {}, {}, &ids, nullptr, nullptr, &bounds, nullptr,
                                             nullptr),
          VALUE, "one or two");
  OK(wick_tokenizer_split(gpt2, lent_input, {}, &bounds));
  EXPECT_EQ(taken(bounds), (Ids{0, 5}));
}

TEST_F(CTokenizer, TextWithAZeroGoesBothWays) {
  const std::string input("a\0é", 4);
  OK(wick_tokenizer_encode(gpt2, lent(input), {}, &ids, nullptr, nullptr));
  OK(wick_tokenizer_decode(gpt2, ids, {}, &piece));
  EXPECT_EQ(taken(ids), (Ids{0, 6, 4, 5}));
  EXPECT_EQ(taken(piece), input);
}

TEST_F(CTokenizer, ABatchTakesOptionsByName) {
  const std::array texts{wick_string{"c", 1}, wick_string{"ccc", 3}};
  const std::array options{wick_named("max_length", wick_int(2)),
                           wick_value{"padding_side", WICK_VALUE_TEXT, 4, 0, 0, "left"}};
  wick_tensor mask = 0;
  OK(wick_tokenizer_encode_batch(gpt2, {texts.data(), 2}, {options.data(), 2}, &y, &mask, nullptr));
  EXPECT_THAT(values_of(y), ElementsAre(0, 2, 2, 2));
  EXPECT_THAT(values_of(mask), ElementsAre(0, 1, 1, 1));
}

TEST_F(CTokenizer, AStreamGivesWholeCharacters) {
  wick_decode_stream stream = 0;
  OK(wick_decode_stream_new(gpt2, {}, &stream));
  OK(wick_decode_stream_step(stream, 4, &piece));
  EXPECT_EQ(taken(piece), "");
  OK(wick_decode_stream_finish(stream, &piece));
  EXPECT_EQ(taken(piece), "\uFFFD");
  OK(wick_free(stream));
}

TEST_F(CTokenizer, MistakesAreErrors) {
  REFUSED(wick_tokenizer_encode(gpt2, {nullptr, 1}, {}, &ids, nullptr, nullptr), VALUE, "1 items");
  REFUSED(wick_tokenizer_encode(gpt2, lent("a"), {}, nullptr, &ids, nullptr), VALUE, "null");
  REFUSED(wick_decode_stream_step(gpt2, 0, &piece), VALUE, "decode stream");
  REFUSED(wick_tokenizer_from_file(nullptr, &y), VALUE, "the path");
}

}  // namespace
}  // namespace wick::models
