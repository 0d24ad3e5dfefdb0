#include <array>
#include <random>

#include "tokenizer/samples.hpp"

namespace wick::models {
namespace {

Words windows_of(const Tokenizer& tokenizer, const std::string& document,
                 const WindowOptions& options) {
  Words windows;
  for (const auto& [start, end] : tokenizer.split(document, options))
    windows.push_back(document.substr(start, end - start));
  return windows;
}

TEST(DocumentWindows, OverlapByWholeWords) {
  const Tokenizer bert = Tokenizer::from_json(bert_json());
  EXPECT_EQ(windows_of(bert, " a b c abc\nb a c ", {6, 2}),
            (Words{"a b c", "b c abc", "abc\nb a", "b a c"}));
  EXPECT_EQ(windows_of(bert, " a b c abc\nb a c ", {6, 0}), (Words{"a b c", "abc\nb a", "c"}));
  EXPECT_EQ(windows_of(bert, " a b\n", {INT64_MAX, 0}), Words{"a b"});
  EXPECT_EQ(windows_of(bert, " \n", {}), Words{});
}

TEST(DocumentWindows, DropTheOverlapToKeepAWordWhole) {
  EXPECT_EQ(windows_of(Tokenizer::from_json(bert_json()), "a b c a cbbc", {6, 2}),
            (Words{"a b c a", "cbbc"}));
}

TEST(DocumentWindows, OverlapInTextWithNoSpaces) {
  EXPECT_EQ(windows_of(Tokenizer::from_json(bert_json()), "一二三四五六七", {5, 1}),
            (Words{"一二三", "三四五", "五六七"}));
  EXPECT_EQ(windows_of(Tokenizer::from_json(gpt2_json()), "ééééé", {5, 2}),
            (Words{"éé", "éé", "éé", "éé"}));
}

TEST(DocumentWindows, FitAndLoseNothing) {
  const std::array<std::string_view, 12> parts{"a",  "ab",      "cbbc",   " ",     " ", "\n\n",
                                               "中", "é\u0301", "\u00AD", "[SEP]", "!", "😀"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat
  for (const Tokenizer& tokenizer :
       {Tokenizer::from_json(bert_json()), Tokenizer::from_json(gpt2_json()),
        Tokenizer::from_json(unigram_json()), of_bytes(R"("normalizer": {"type": "NFD"})")}) {
    for (int round = 0; round < 200; ++round) {
      std::string document;
      for (std::size_t i = random() % 200; i > 0; --i)
        document += parts.at(random() % parts.size());
      const auto most = static_cast<int64_t>(8 + random() % 20);
      const WindowOptions options{most, static_cast<int64_t>(random() % (most - 2))};
      SCOPED_TRACE(text("{} by {} and {}", document, most, options.overlap));
      TextSpan last{-1, 0};
      for (const TextSpan& span : tokenizer.split(document, options)) {
        ASSERT_TRUE(span.start > last.start && span.end > last.end);
        ASSERT_GE(document.find_first_not_of(" \n", last.end), span.start);
        const std::string window = document.substr(span.start, span.end - span.start);
        ASSERT_LE(std::ssize(tokenizer.encode(window).input_ids), most);
        last = span;
      }
      ASSERT_EQ(document.find_first_not_of(" \n", last.end), std::string::npos);
    }
  }
}

TEST(DocumentWindows, OfOneLongWordAreFull) {
  const std::vector<TextSpan> windows =
      Tokenizer::from_json(gpt2_json()).split(std::string(1'000'000, 'c'), {100, 0});
  ASSERT_EQ(windows.size(), 10'000);
  EXPECT_EQ(windows.back(), (TextSpan{999'900, 1'000'000}));
}

TEST(DocumentWindows, RefuseWhatCannotFit) {
  const Tokenizer bert = Tokenizer::from_json(bert_json());
  EXPECT_FAILS(bert.split("a", {2, 0}), Value, "more than the 2 special tokens");
  EXPECT_FAILS(bert.split("a", {10, 8}), Value, "overlap is 8, but with max_tokens of 10");
  EXPECT_FAILS(bert.split("a", {10, -1}), Value, "overlap is -1");
  EXPECT_FAILS(bert.split("a\xFF"), Value, "the document is not valid UTF-8");
  EXPECT_FAILS(Tokenizer::from_json(gpt2_json()).split("aé", {1, 0}), Value,
               "the character at offset 1 takes 2 tokens");
}

}  // namespace
}  // namespace wick::models
