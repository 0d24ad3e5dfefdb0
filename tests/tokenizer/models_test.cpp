#include <thread>

#include "tokenizer/samples.hpp"

namespace wick::models {
namespace {

TEST(WordPiece, TakesTheLongestTokenThatFits) {
  const Tokenizer bert = Tokenizer::from_json(bert_json());
  EXPECT_EQ(bert.encode("ABbc a中b!").input_ids, (Ids{2, 7, 8, 9, 4, 11, 5, 10, 3}));
  EXPECT_EQ(bert.encode("").input_ids, (Ids{2, 3}));
}

TEST(WordPiece, AnUncasedModelDropsAccents) {
  const Tokenizer bert = Tokenizer::from_json(bert_json());
  EXPECT_EQ(ids_of(bert, "ć Ć c\u0301 c"), (Ids{6, 6, 6, 6}));
}

TEST(WordPiece, AWordThatIsTooLongOrPartlyUnknownIsOneUnknownToken) {
  const Tokenizer bert = Tokenizer::from_json(bert_json());
  EXPECT_EQ(ids_of(bert, "abx abcccc abccccc"), (Ids{1, 7, 9, 9, 9, 9, 1}));
}

TEST(Bpe, MergesByRankAndThenFromTheLeft) {
  const Tokenizer gpt2 = Tokenizer::from_json(gpt2_json());
  EXPECT_EQ(ids_of(gpt2, "aaa"), (Ids{9, 0}));
  EXPECT_EQ(ids_of(gpt2, "aab  a"), (Ids{0, 8, 3, 10}));
  // "abc" is a token, but "b c" goes first. The second time must not be misled by the first.
  EXPECT_EQ(ids_of(gpt2, "abc<|end|>abc"), (Ids{0, 7, 12, 0, 7}));
}

TEST(Bpe, BothSpellingsOfMergesGiveTheSameIds) {
  for (const std::string merges : {R"(["a b", "ab c"])", R"([["a", "b"], ["ab", "c"]])"})
    EXPECT_EQ(ids_of(Tokenizer::from_json(gpt2_json(R"("merges": )" + merges)), "abcab"),
              (Ids{11, 8}));
}

TEST(Bpe, IgnoreMergesTakesAWordThatIsAToken) {
  const Tokenizer llama3 = Tokenizer::from_json(gpt2_json(R"("ignore_merges": true)"));
  EXPECT_EQ(ids_of(llama3, "abc"), Ids{11});
  EXPECT_EQ(ids_of(llama3, "abcc"), (Ids{0, 7, 2}));
}

TEST(Bpe, UnknownCharactersAreDroppedMarkedOrFused) {
  const auto ids = [](const std::string& settings) {
    return ids_of(Tokenizer::from_json(gpt2_json(settings)), "cxyc");
  };
  EXPECT_EQ(ids(R"("unk_token": null)"), (Ids{2, 2}));
  EXPECT_EQ(ids(R"("unk_token": "©")"), (Ids{2, 5, 5, 2}));
  EXPECT_EQ(ids(R"("unk_token": "©", "fuse_unk": true)"), (Ids{2, 5, 2}));
  EXPECT_FAILS(ids(R"("unk_token": "?")"), Format, R"(unk_token "?", which is not in the)");
}

TEST(Tokenizer, LooksUpTokensAndIds) {
  const Tokenizer gpt2 = Tokenizer::from_json(gpt2_json());
  EXPECT_EQ(gpt2.vocab_size(), 13);
  EXPECT_EQ(gpt2.token_to_id("Ġa"), 10);
  EXPECT_EQ(gpt2.token_to_id("<|end|>"), 12);
  EXPECT_EQ(gpt2.token_to_id("x"), std::nullopt);
  EXPECT_EQ(gpt2.id_to_token(10), "Ġa");
  EXPECT_EQ(gpt2.id_to_token(12), "<|end|>");
  EXPECT_EQ(gpt2.id_to_token(13), std::nullopt);
  EXPECT_EQ(gpt2.id_to_token(-1), std::nullopt);
}

TEST(Tokenizer, IdsMayHaveGaps) {
  const Tokenizer sparse = Tokenizer::from_json(
      R"({"model": {"vocab": {"aa": 2000000000, "a": 1}, "merges": ["a a"]}})");
  EXPECT_EQ(ids_of(sparse, "aa"), Ids{2'000'000'000});
  EXPECT_EQ(sparse.decode({2'000'000'000, 0, 1}), "aa a");
}

TEST(Tokenizer, TextMayHoldZerosButMustBeUtf8) {
  const Tokenizer gpt2 = Tokenizer::from_json(gpt2_json());
  EXPECT_EQ(ids_of(gpt2, std::string("a\0b", 3)), (Ids{0, 6, 1}));
  for (const std::string bad : {"\xFF", "\x80", "\xC3", "\xC0\x80", "\xE0\x80\x80", "\xED\xA0\x80",
                                "\xF0\x80\x80\x80", "\xF4\x90\x80\x80", "\xE4\xB8z"}) {
    EXPECT_FAILS(gpt2.encode("é" + bad), Value, "at offset 2");
  }
  EXPECT_FAILS(gpt2.encode_pair("a", "\xFF"), Value, "the second text is not valid UTF-8");
}

// With quadratic time, these would not end.
TEST(Tokenizer, TakesAMegabyteOfOneCharacter) {
  constexpr int kSize = 1 << 20;
  const Tokenizer gpt2 = Tokenizer::from_json(gpt2_json());
  EXPECT_TRUE(ids_of(gpt2, std::string(kSize, 'a')) == Ids(kSize / 2, 9));
  EXPECT_TRUE(ids_of(gpt2, std::string(kSize, ' ')) == Ids(kSize, 3));
  std::string marks = "a";
  while (marks.size() < kSize) marks += "\u0301\u0323";
  EXPECT_EQ(ids_of(Tokenizer::from_json(bert_json()), marks), Ids{4});
}

TEST(Tokenizer, ThreadsShareIt) {
  const Tokenizer gpt2 = Tokenizer::from_json(gpt2_json());
  std::vector<std::jthread> threads;
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([&] {
      for (int j = 0; j < 100; ++j) {
        EXPECT_EQ(ids_of(gpt2, "abc a é"), (Ids{0, 7, 10, 3, 4, 5}));
        EXPECT_EQ(gpt2.decode({10, 4, 5}), " aé");
      }
    });
  }
}

}  // namespace
}  // namespace wick::models
