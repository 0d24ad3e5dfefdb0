#include "models/serving/stop_strings.hpp"

#include <random>

#include "support/testing.hpp"

namespace wick::models {
namespace {

TEST(StopStrings, HoldBackOnlyWhatMayBecomeOne) {
  StopStrings stops(std::vector<std::string>{"éé!", "END"});
  EXPECT_EQ(stops.step("è and é"), "è and ");
  EXPECT_EQ(stops.step("éé"), "é");
  EXPECT_EQ(stops.step("EN"), "éé");
  EXPECT_FALSE(stops.found());
  EXPECT_EQ(stops.step("D and more"), "");
  EXPECT_TRUE(stops.found());
  EXPECT_EQ(stops.step("still more"), "");
  EXPECT_EQ(stops.finish(), "");
}

TEST(StopStrings, EndAtTheFirstThatIsCompletedHoweverTheTextIsCut) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto letters = [&](std::size_t count) {
    std::string made;
    while (made.size() < count) made += "ab"[random() % 2];
    return made;
  };
  for (int trial = 0; trial < 500; ++trial) {
    const std::vector<std::string> strings{letters(6), letters(1 + random() % 5)};
    const std::string whole = letters(20);
    std::string expected;
    for (const char letter : whole) {
      expected += letter;
      const auto found = std::ranges::find_if(
          strings, [&](const std::string& stop) { return expected.ends_with(stop); });
      if (found == strings.end()) continue;
      expected.resize(expected.size() - found->size());
      break;
    }
    StopStrings stops(strings);
    std::string given;
    const std::size_t piece = 1 + random() % 7;
    for (std::size_t at = 0; at < whole.size(); at += piece)
      given += stops.step(whole.substr(at, piece));
    ASSERT_EQ(given + stops.finish(), expected) << whole;
  }
}

TEST(StopStrings, MustBeText) {
  EXPECT_FAILS(StopStrings(std::vector<std::string>{"a", ""}), Value, "stop string 1 is empty");
  EXPECT_FAILS(StopStrings(std::vector<std::string>{"\xA9"}), Value, "not valid UTF-8");
}

}  // namespace
}  // namespace wick::models
