#include <wick/text.hpp>

#include <atomic>
#include <functional>

#include "models/tokenizer/added_tokens.hpp"
#include "models/tokenizer/subword_model.hpp"
#include "tokenizer/samples.hpp"

namespace wick::models {
namespace {

std::string repeated(std::string_view part, int count = 50'000) {
  std::string all;
  for (int i = 0; i < count; ++i) all += part;
  return all;
}

Json parsed(std::string_view json) { return Json::parse(json, "tokenizer.json"); }

/// The flag is set from the start, so only a check inside the work can make it fail.
void expect_cancelled(const std::function<void()>& work) {
  const std::atomic<bool> stop = true;
  const CancelWhen cancel(stop);
  EXPECT_FAILS(work(), Cancelled, "cancelled");
}

TEST(TokenizerCancellation, StopsEachCall) {
  const Tokenizer gpt2 = Tokenizer::from_json(gpt2_json());
  expect_cancelled([&] { (void)gpt2.encode("a"); });
  expect_cancelled([&] { (void)gpt2.encode_pair("a", "b"); });
  expect_cancelled([&] { (void)gpt2.split("a"); });
  expect_cancelled([&] { (void)gpt2.decode(Ids(50'000, 0)); });
  expect_cancelled([&] { (void)valid_utf8_length(repeated("é")); });
}

TEST(TokenizerCancellation, StopsEachNormalizerInsideALongText) {
  const std::string long_text = repeated(" ") + repeated("é");
  for (const char* step : {R"({"type": "NFC"})", R"({"type": "NFKD"})", R"({"type": "Lowercase"})",
                           R"({"type": "StripAccents"})", R"({"type": "Precompiled"})",
                           R"({"type": "Strip", "strip_left": true, "strip_right": true})",
                           R"({"type": "Replace", "pattern": {"String": "é"}, "content": ""})",
                           R"({"type": "Replace", "pattern": {"Regex": "."}, "content": ""})"}) {
    SCOPED_TRACE(step);
    const Normalizer normalizer(parsed(step));
    expect_cancelled([&] { (void)normalizer({long_text, true}); });
  }
}

TEST(TokenizerCancellation, StopsEachSplitInsideALongWord) {
  const std::string word = repeated("a");
  const PieceSink ignore = [](Piece /*piece*/) {};
  for (const char* step :
       {R"({"type": "BertPreTokenizer"})", R"({"type": "Digits", "individual_digits": true})",
        R"({"type": "ByteLevel", "add_prefix_space": false})",
        R"({"type": "ByteLevel", "add_prefix_space": false, "use_regex": false})"}) {
    SCOPED_TRACE(step);
    const PreTokenizer split = read_pre_tokenizer(parsed(step), false);
    expect_cancelled([&] { split({word, true}, ignore); });
  }
  expect_cancelled([&] {
    TokenFinder().split({word, true}, [](TokenId /*id*/, Piece /*match*/) {}, ignore, {});
  });
}

TEST(TokenizerCancellation, StopsAPatternThatBacktracks) {
  const Normalizer runaway(
      parsed(R"({"type": "Replace", "pattern": {"Regex": "(a+)+$"}, "content": ""})"));
  expect_cancelled([&] { (void)runaway({repeated("a", 60) + "b", true}); });
}

TEST(TokenizerCancellation, StopsEachModelInsideALongWord) {
  Ids ids;
  const auto bpe = read_bpe(parsed(gpt2_json())["model"]);
  expect_cancelled([&] { bpe->word_encoder()(repeated("a"), ids, nullptr); });
  // This word is short enough to reach the merges before the first check.
  expect_cancelled([&] { bpe->word_encoder()(repeated("a", 6000), ids, nullptr); });
  const auto unigram = read_unigram(parsed(unigram_json())["model"]);
  expect_cancelled([&] { unigram->word_encoder()(repeated("b"), ids, nullptr); });
  const auto word_piece = read_word_piece(parsed(R"({"unk_token": "a", "vocab": {"a": 0, "#a": 1},
      "continuing_subword_prefix": "#", "max_input_chars_per_word": 99999})"));
  expect_cancelled([&] { word_piece->word_encoder()(repeated("a"), ids, nullptr); });
}

// Long texts are processed in chunks so that they can be cancelled. No chunk boundary may show in
// the result.
TEST(TokenizingInParts, NormalFormsComposeAndReorderAcrossParts) {
  const Normalizer nfc(parsed(R"({"type": "NFC"})"));
  const Normalizer nfd(parsed(R"({"type": "NFD"})"));
  for (int shift = 0; shift < 6; ++shift) {
    const std::string start = repeated("中", shift);
    const std::string given = start + repeated("\u1100\u1161\u11A8\u03B1\u0345\u0301", 999);
    EXPECT_EQ(nfc({given, true}).text, start + repeated("\uAC01\u1FB4", 999));
    EXPECT_EQ(nfd({given, true}).text,
              start + repeated("\u1100\u1161\u11A8\u03B1\u0301\u0345", 999));
  }
}

TEST(TokenizingInParts, DecodingJoinsACharacterAcrossParts) {
  const Tokenizer gpt2 = Tokenizer::from_json(gpt2_json());
  const std::string given = "a" + repeated("é", 5000);
  EXPECT_EQ(gpt2.decode(gpt2.encode(given).input_ids), given);
}

}  // namespace
}  // namespace wick::models
