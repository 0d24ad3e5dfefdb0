#include "tokenizer/samples.hpp"

namespace wick::models {
namespace {

std::string normalized(const std::string& step, std::string_view input) {
  return words_of(of_bytes(R"("normalizer": )" + step), input).at(0);
}

Words split(const std::string& step, std::string_view input) {
  return words_of(of_bytes(R"("pre_tokenizer": )" + step), input);
}

std::string type(std::string_view name) { return text(R"({{"type": "{}"}})", name); }

std::string at_regex(std::string_view regex) {
  return text(R"({{"type": "Split", "behavior": "Isolated", "pattern": {{"Regex": "{}"}}}})",
              regex);
}

TEST(Normalizer, NormalForms) {
  const std::string input = "ﬁ\u00E9e\u0301\u0323";
  EXPECT_EQ(normalized(type("NFC"), input), "ﬁ\u00E9\u1EB9\u0301");
  EXPECT_EQ(normalized(type("NFD"), input), "ﬁe\u0301e\u0323\u0301");
  EXPECT_EQ(normalized(type("NFKC"), input), "fi\u00E9\u1EB9\u0301");
  EXPECT_EQ(normalized(type("NFKD"), input), "fie\u0301e\u0323\u0301");
  EXPECT_EQ(normalized(type("NFC"), "\u1100\u1161\u11A7"), "\uAC00\u11A7");
}

TEST(Normalizer, TheOtherSteps) {
  EXPECT_EQ(normalized(type("Lowercase"), "AİΣ"), "ai\u0307σ");
  EXPECT_EQ(normalized(type("StripAccents"), "e\u0301\u00E9"), "e\u00E9");
  EXPECT_EQ(
      normalized(R"({"type": "Strip", "strip_left": true, "strip_right": false})", "\u3000 a "),
      "a ");
  EXPECT_EQ(normalized(R"({"type": "Sequence", "normalizers": [
                            {"type": "Prepend", "prepend": " "},
                            {"type": "Replace", "pattern": {"String": " "}, "content": "_"}]})",
                       "a b"),
            "_a_b");
  EXPECT_EQ(
      normalized(R"({"type": "Replace", "pattern": {"Regex": "a*"}, "content": "X"})", "baac"),
      "XbXcX");
}

TEST(Normalizer, EachStepKnowsTheUnicodeThatTokenizersKnows) {
  // A square era name of Unicode 12.1, punctuation of 9.0, and a letter and a digit of 16.0.
  EXPECT_EQ(normalized(type("NFKC"), "\u32FF"), "\u32FF");
  EXPECT_EQ(split(type("Punctuation"), "a\u2E43"), Words{"a\u2E43"});
  EXPECT_EQ(split(at_regex(R"(\\p{L}+)"), "a\U000105C0!"), (Words{"a\U000105C0", "!"}));
  EXPECT_EQ(split(at_regex(R"(\\d)"), "a\U00010D40"), (Words{"a", "\U00010D40"}));
  EXPECT_EQ(split(at_regex(R"(\\s)"), "a\u180E"), Words{"a\u180E"});
}

TEST(PreTokenizer, SplitsByClassesOfCharacters) {
  const std::string input = "a_1 ?!\t23";
  EXPECT_EQ(split(type("WhitespaceSplit"), input), (Words{"a_1", "?!", "23"}));
  EXPECT_EQ(split(type("Whitespace"), "a_1?! b"), (Words{"a_1", "?!", "b"}));
  EXPECT_EQ(split(type("BertPreTokenizer"), input), (Words{"a", "_", "1", "?", "!", "23"}));
  EXPECT_EQ(split(R"({"type": "Digits", "individual_digits": false})", input),
            (Words{"a_", "1", " ?!\t", "23"}));
  EXPECT_EQ(split(R"({"type": "Digits", "individual_digits": true})", "23"), (Words{"2", "3"}));
}

TEST(PreTokenizer, EachBehaviorOfSplit) {
  const auto words = [](std::string_view behavior, bool invert = false) {
    return split(
        text(R"({{"type": "Split", "pattern": {{"String": "-"}}, "behavior": "{}", "invert": {}}})",
             behavior, invert),
        "a-b--c");
  };
  EXPECT_EQ(words("Removed"), (Words{"a", "b", "c"}));
  EXPECT_EQ(words("Isolated"), (Words{"a", "-", "b", "-", "-", "c"}));
  EXPECT_EQ(words("MergedWithPrevious"), (Words{"a-", "b-", "-", "c"}));
  EXPECT_EQ(words("MergedWithNext"), (Words{"a", "-b", "-", "-c"}));
  EXPECT_EQ(words("Contiguous"), (Words{"a", "-", "b", "--", "c"}));
  EXPECT_EQ(words("Removed", true), (Words{"-", "-", "-"}));
}

TEST(PreTokenizer, ByteLevelSplitsAsGpt2AndSpellsBytes) {
  EXPECT_EQ(split(R"({"type": "ByteLevel", "add_prefix_space": true})", "it's  é12\n"),
            (Words{"Ġit", "'s", "Ġ", "ĠÃ©", "12", "Ċ"}));
  EXPECT_EQ(split(R"({"type": "ByteLevel", "add_prefix_space": false, "use_regex": false})", "a b"),
            Words{"aĠb"});
}

TEST(PreTokenizer, MetaspaceCanMarkTheFirstPieceAlone) {
  const auto words = [](const std::string& scheme) {
    return words_of(of_bytes(R"("added_tokens": [{"content": "<s>"}], "pre_tokenizer":
        {"type": "Metaspace", "replacement": "_", "prepend_scheme": ")" +
                             scheme + R"("})"),
                    "a b<s>c");
  };
  EXPECT_EQ(words("always"), (Words{"_a", "_b", "#0", "_c"}));
  EXPECT_EQ(words("first"), (Words{"_a", "_b", "#0", "c"}));
  EXPECT_EQ(words("never"), (Words{"a", "_b", "#0", "c"}));
}

TEST(Regex, IsReadAsOnigurumaReadsIt) {
  EXPECT_EQ(split(at_regex(R"(\\w+)"), "e\u0301²-"), (Words{"e\u0301²", "-"}));
  EXPECT_EQ(split(at_regex("[x[ab]]{,2}"), "abx"), (Words{"ab", "x"}));
  EXPECT_EQ(split(at_regex(R"(^\\u0061)"), "aa\naa"), (Words{"a", "a\n", "a", "a"}));
  EXPECT_EQ(split(at_regex(R"(\\p{Han}+)"), "中、"), (Words{"中", "、"}));
  for (const std::string regex :
       {R"(\\h)", "[a&&b]", "[[:alpha:]]", "(?m).", "a{2}+", R"(\\303)", "[a[]b]]", "[a-[c]]"}) {
    EXPECT_FAILS(split(at_regex(regex), "a"), Format, "Wick does not support") << regex;
  }
  EXPECT_FAILS(split(at_regex("(a"), "a"), Format, "missing closing parenthesis");
}

TEST(Regex, ALongMatchWorksAndARunawayOneIsAnError) {
  const std::string run(200'000, 'a');
  EXPECT_TRUE(split(at_regex("(?:a|bc)+"), run + '!') == (Words{run, "!"}));
  EXPECT_FAILS(split(at_regex("(a|a)+$"), std::string(50, 'a') + '!'), Value, "match limit");
}

TEST(AddedTokens, TheLeftmostAndThenTheLongestWins) {
  const Tokenizer tokenizer =
      of_bytes(R"("added_tokens": [{"content": "ab"}, {"content": "abcd"}, {"content": "bcx"}])");
  EXPECT_EQ(words_of(tokenizer, "abcd abcx"), (Words{"#1", " ", "#0", "cx"}));
}

TEST(AddedTokens, TakeSpacesOrStandAsWords) {
  const Tokenizer tokenizer = of_bytes(R"("added_tokens": [{"content": "L", "lstrip": true},
      {"content": "R", "rstrip": true}, {"content": "w", "single_word": true}])");
  EXPECT_EQ(words_of(tokenizer, "a \tL a R\u3000 a"), (Words{"a", "#0", " a ", "#1", "a"}));
  EXPECT_EQ(words_of(tokenizer, "éw w_ w."), (Words{"éw w_ ", "#2", "."}));
}

TEST(AddedTokens, AreFoundBeforeOrAfterTheNormalizer) {
  const Tokenizer tokenizer = of_bytes(R"("normalizer": {"type": "Lowercase"}, "added_tokens":
      [{"content": "X", "normalized": false}, {"content": "Y", "normalized": true}])");
  EXPECT_EQ(words_of(tokenizer, "XxYy"), (Words{"#0", "x", "#1", "#1"}));
}

}  // namespace
}  // namespace wick::models
