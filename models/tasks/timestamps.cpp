#include "models/tasks/timestamps.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace wick::models {

using std::int64_t;

void TimestampRule::operator()(std::span<float> scores, std::span<const int64_t> generated) const {
  const int64_t size = std::ssize(scores);
  const auto forbid = [&](int64_t from, int64_t to) {
    to = std::min(to, size);
    if (from < to)
      std::ranges::fill(scores.subspan(from, to - from), -std::numeric_limits<float>::infinity());
  };
  const auto is_time = [&](int64_t id) { return id >= first_timestamp; };
  // The token before the timestamps asks for a text without any.
  forbid(first_timestamp - 1, first_timestamp);
  if (generated.empty()) {
    forbid(0, first_timestamp);
    if (max_initial_timestamp) forbid(first_timestamp + *max_initial_timestamp + 1, size);
    return;
  }
  const bool ends_segment =
      is_time(generated.back()) && generated.size() >= 2 && !is_time(generated.end()[-2]);
  if (ends_segment) forbid(0, end_token);
  if (is_time(generated.back()) && !ends_segment) forbid(first_timestamp, size);
  // The next segment may start where this one ended, but each must last some time.
  if (const auto last = std::find_if(generated.rbegin(), generated.rend(), is_time);
      last != generated.rend())
    forbid(first_timestamp, *last + (ends_segment ? 0 : 1));

  // A timestamp comes next if all of them together are likelier than any other one token.
  const float best_other = std::ranges::max(scores.first(first_timestamp));
  double together = 0;
  for (const float score : scores.subspan(first_timestamp))
    together += std::exp(double{score} - best_other);
  if (together > 1) forbid(0, first_timestamp);
}

WindowSegments split_at_timestamps(std::span<const int64_t> tokens, int64_t first_timestamp,
                                   int64_t length) {
  WindowSegments window;
  TimedTokens open;
  bool after_time = false;
  std::optional<int64_t> last_time;
  for (const int64_t id : tokens) {
    if (id < first_timestamp) {
      open.text.push_back(id);
      after_time = false;
      continue;
    }
    const int64_t time = id - first_timestamp;
    if (after_time) {
      open.end = last_time.value_or(0);
      window.segments.push_back(std::exchange(open, {}));
    }
    if (after_time || !last_time) open.start = time;
    after_time = true;
    last_time = time;
  }
  if (window.segments.empty()) {
    // With no two timestamps together, the window is one segment.
    window.segments.push_back(
        {0, last_time > 0 ? last_time.value_or(0) : length, std::move(open.text)});
  } else if (after_time && !open.text.empty()) {
    // A lone timestamp at the end says that no speech follows in this window.
    window.segments.push_back({open.start, last_time.value_or(0), std::move(open.text)});
  } else {
    window.resume_at = window.segments.back().end;
  }
  return window;
}

}  // namespace wick::models
