#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

/// Ends a stream of text before the first stop string that it completes, with Knuth-Morris-Pratt
/// matching. The result does not depend on how the text is cut into pieces.
class StopStrings {
 public:
  /// Each string must be valid UTF-8, and not empty.
  explicit StopStrings(std::span<const std::string> strings);

  /// Takes whole characters, and returns the text that can no longer be part of a stop string. Once
  /// one has been found, it returns nothing.
  [[nodiscard]] std::string step(std::string_view piece);
  /// Returns the text that was still held back.
  [[nodiscard]] std::string finish();
  [[nodiscard]] bool found() const { return found_; }

 private:
  struct Matcher {
    /// How many bytes of `text` match after one more byte, if `length` did before it.
    [[nodiscard]] std::size_t after(std::size_t length, char byte) const;

    std::string text;
    /// For each length of a prefix, that of the longest shorter prefix that it ends with.
    std::vector<std::size_t> borders;
    std::size_t matched = 0;
  };

  std::vector<Matcher> matchers_;
  std::string held_;
  bool found_ = false;
};

}  // namespace wick::models
