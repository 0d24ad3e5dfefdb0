#include <wick/json.hpp>
#include <wick/text.hpp>

#include "support/testing.hpp"

namespace wick {
namespace {

/// Shows each U+FFFD as "?".
std::string with_marks(std::string_view bytes) {
  const std::string replacement = "\uFFFD";
  std::string text = replace_invalid_utf8(bytes);
  for (std::size_t at = 0; (at = text.find(replacement)) != std::string::npos;)
    text.replace(at, replacement.size(), "?");
  return text;
}

TEST(Utf8, TheValidPrefixEndsAtTheFirstBadSequence) {
  EXPECT_EQ(valid_utf8_length(""), 0);
  EXPECT_EQ(valid_utf8_length("aé€😀"), 10);
  // A stray continuation, an overlong form, a surrogate, U+110000, and a truncated character.
  for (const char* bad : {"\x80", "\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82"}) {
    for (const std::size_t ascii : {0, 7, 8, 9, 8191, 20'000})
      EXPECT_EQ(valid_utf8_length(std::string(ascii, 'a') + "é" + bad), ascii + 2);
  }
}

// The examples are tables 3-8 to 3-11 of the Unicode Standard.
TEST(Utf8, EachMaximalSubpartBecomesOneReplacementCharacter) {
  EXPECT_EQ(with_marks("\xC0\xAF\xE0\x80\xBF\xF0\x81\x82\x41"), "????????A");
  EXPECT_EQ(with_marks("\xED\xA0\x80\xED\xBF\xBF\xED\xAF\x41"), "????????A");
  EXPECT_EQ(with_marks("\xF4\x91\x92\x93\xFF\x41\x80\xBF\x42"), "?????A??B");
  EXPECT_EQ(with_marks("\xE1\x80\xE2\xF0\x91\x92\xF1\xBF\x41"), "????A");
  EXPECT_EQ(with_marks("é\xF0\x9F\x98"), "é?");
}

TEST(Utf8, OnlyWhatMoreBytesCouldCompleteIsIncomplete) {
  EXPECT_EQ(incomplete_utf8_length("a\xE0"), 1);
  EXPECT_EQ(incomplete_utf8_length("a\xF4\x8F"), 2);
  EXPECT_EQ(incomplete_utf8_length("\xF0\x9F\x98"), 3);
  for (const char* bytes : {"", "a", "é", "😀", "\xFF", "\xE0\x80", "\xED\xA0", "é\x80", "\xC3z"})
    EXPECT_EQ(incomplete_utf8_length(bytes), 0) << bytes;
}

TEST(Quoting, NamesAreShortAndOnOneLine) {
  EXPECT_EQ(quoted_name("a\n\x1b\xFF"), "\"a  \uFFFD\"");
  EXPECT_EQ(quoted_name(std::string(61, 'x')), '"' + std::string(60, 'x') + "…\"");
  EXPECT_EQ(quoted_names(std::vector<std::string>{"a", "b"}), R"("a", "b")");
  EXPECT_THAT(quoted_names(std::vector<std::string>(23, "a")),
              testing::EndsWith(R"("a" and 3 more)"));
}

TEST(Quoting, AJsonStringIsEscapedAndValid) {
  EXPECT_EQ(json_string("a\"\\\n\x01é"), R"("a\"\\\n\u0001é")");
  EXPECT_EQ(json_string("\xE2\x82z"), "\"\uFFFDz\"");
}

}  // namespace
}  // namespace wick
