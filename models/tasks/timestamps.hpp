// Whisper's timestamp tokens: the rules for generating them, and the segments that they mark.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace wick::models {

/// Makes timestamps come in pairs that never go back, with one first of all.
struct TimestampRule {
  void operator()(std::span<float> scores, std::span<const std::int64_t> generated) const;

  /// Tokens below the end token are text, and those from `first_timestamp` on are timestamps.
  std::int64_t end_token = 0;
  std::int64_t first_timestamp = 0;
  std::optional<std::int64_t> max_initial_timestamp = {};
};

/// Times count the encoder's positions from the window's start.
struct TimedTokens {
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::vector<std::int64_t> text;
};

struct WindowSegments {
  std::vector<TimedTokens> segments;
  /// Where the next window starts, if this one's last segment was cut off and must be heard again.
  std::optional<std::int64_t> resume_at;
};

/// Splits a window's tokens where two timestamps meet. `length` is the window's.
WindowSegments split_at_timestamps(std::span<const std::int64_t> tokens,
                                   std::int64_t first_timestamp, std::int64_t length);

}  // namespace wick::models
