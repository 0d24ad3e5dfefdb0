#include "fuzz/targets.hpp"
#include "support/testing.hpp"

namespace wick::fuzz {
namespace {

// A file is named for its outcome: "refused-…" must give an `Error`, and any other must pass.
TEST(Fuzzing, EachKeptInputPassesOrIsRefused) {
  for (const Target& target : targets()) {
    const auto inputs = inputs_of(target);
    EXPECT_FALSE(inputs.empty()) << target.name;
    for (const auto& [name, bytes] : inputs) {
      std::string refusal;
      try {
        target.run(bytes);
      } catch (const Error& error) {
        refusal = error.what();
      }
      EXPECT_EQ(!refusal.empty(), name.starts_with("refused-"))
          << target.name << '/' << name << ": " << refusal;
    }
  }
}

}  // namespace
}  // namespace wick::fuzz
