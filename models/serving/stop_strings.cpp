#include "models/serving/stop_strings.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <utility>

#include "base/fail.hpp"

namespace wick::models {

StopStrings::StopStrings(std::span<const std::string> strings) {
  for (const std::string& stop : strings) {
    if (stop.empty()) fail(ErrorKind::Value, "stop string {} is empty", matchers_.size());
    // A valid string can match only at the start of a character, so none is ever split.
    if (valid_utf8_length(stop) < stop.size())
      fail(ErrorKind::Value, "stop string {} is not valid UTF-8", matchers_.size());
    Matcher& matcher = matchers_.emplace_back();
    matcher.text = stop;
    matcher.borders.assign(2, 0);
    for (const char byte : std::string_view(stop).substr(1))
      matcher.borders.push_back(matcher.after(matcher.borders.back(), byte));
  }
}

std::size_t StopStrings::Matcher::after(std::size_t length, char byte) const {
  while (length > 0 && text[length] != byte) length = borders[length];
  return text[length] == byte ? length + 1 : 0;
}

std::string StopStrings::step(std::string_view piece) {
  if (found_) return {};
  for (const char byte : piece) {
    held_ += byte;
    std::size_t longest_found = 0;
    for (Matcher& matcher : matchers_) {
      matcher.matched = matcher.after(matcher.matched, byte);
      if (matcher.matched == matcher.text.size())
        longest_found = std::max(longest_found, matcher.matched);
    }
    if (longest_found == 0) continue;
    found_ = true;
    held_.resize(held_.size() - longest_found);
    return finish();
  }
  std::size_t pending = 0;
  for (const Matcher& matcher : matchers_) pending = std::max(pending, matcher.matched);
  std::string ready = held_.substr(0, held_.size() - pending);
  held_.erase(0, ready.size());
  return ready;
}

std::string StopStrings::finish() {
  for (Matcher& matcher : matchers_) matcher.matched = 0;
  return std::exchange(held_, {});
}

}  // namespace wick::models
