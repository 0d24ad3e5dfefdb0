#include "models/tasks/token_rows.hpp"

#include <wick/text.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/post_processor.hpp"

namespace wick::models {
namespace {

using std::int64_t;
using Ids = std::vector<int64_t>;

/// No token has this id, so it marks a text's place among the special tokens.
constexpr int64_t kMarker = -1;

TokenRow row_of(Encoding encoding) {
  return {std::move(encoding.input_ids), std::move(encoding.token_type_ids)};
}

int64_t place_of_marker(const TokenRow& row) {
  const auto found = std::ranges::find(row.ids, kMarker);
  if (found == row.ids.end()) fail(ErrorKind::Format, "the tokenizer's template leaves a text out");
  return found - row.ids.begin();
}

/// Cuts `ids` into consecutive windows of `room` tokens, each of which `frame` makes into a row.
TextRows consecutive_windows(std::span<const int64_t> ids, int64_t room, const auto& frame) {
  TextRows rows;
  CancellationPoll poll;
  for (int64_t first = 0; first < std::ssize(ids); first += room, poll(room)) {
    const int64_t count = std::min<int64_t>(room, std::ssize(ids) - first);
    rows.push_back(frame(ids.subspan(first, count)));
    rows.back().own_tokens = count;
  }
  return rows;
}

}  // namespace

void check_utf8(std::string_view given, std::string_view name) {
  if (const std::size_t valid = valid_utf8_length(given); valid < given.size())
    fail(ErrorKind::Value, "{} is not valid UTF-8, from offset {} on", name, valid);
}

std::string text_at(std::string_view kind, std::size_t index) {
  return text("the {} at index {}", kind, index);
}

Ids RowMaker::bare_ids(std::string_view text) const {
  return tokenizer_.encode(text, {.add_special_tokens = false}).input_ids;
}

TokenRow RowMaker::framed(std::span<const int64_t> ids) const {
  return row_of(post_processor_of(tokenizer_)({{ids.begin(), ids.end()}, std::nullopt}, true));
}

TokenRow RowMaker::framed(std::span<const int64_t> first, std::span<const int64_t> second) const {
  return row_of(post_processor_of(tokenizer_)(
      {{first.begin(), first.end()}, Ids(second.begin(), second.end())}, true));
}

int64_t RowMaker::start_of_text() const { return place_of_marker(framed({&kMarker, 1})); }

int64_t RowMaker::start_of_second(std::span<const int64_t> first) const {
  return place_of_marker(framed(first, {&kMarker, 1}));
}

int64_t RowMaker::room(bool is_pair, int64_t taken, std::string_view taken_by) const {
  const int64_t left = max_length_ - post_processor_of(tokenizer_).special_count(is_pair) - taken;
  if (left < 1) {
    fail(ErrorKind::Value, "the model reads at most {} tokens, and {} and special tokens fill them",
         max_length_, taken_by);
  }
  return left;
}

void RowMaker::refuse_length(const std::string& name, int64_t length) const {
  fail(
      ErrorKind::Value,
      "{} has {} tokens, but the model reads at most {}: split it, or set the option long_texts to "
      "truncate or average (--long-texts)",
      name, length, max_length_);
}

TextRows RowMaker::of(std::string_view text, const std::string& name,
                      std::string_view prompt) const {
  TokenRow row;
  if (long_texts_ == LongTexts::Truncate) {
    row = row_of(tokenizer_.encode(text, {.max_length = max_length_}));
  } else {
    const Ids ids = bare_ids(text);
    const int64_t length = std::ssize(ids) + post_processor_of(tokenizer_).special_count(false);
    if (length > max_length_ && long_texts_ == LongTexts::Refuse) refuse_length(name, length);
    if (length > max_length_) {
      // The prompt is repeated without any of its last tokens that merged with the text.
      Ids repeated = bare_ids(prompt);
      repeated.erase(std::ranges::mismatch(repeated, ids).in1, repeated.end());
      const auto frame = [&](std::span<const int64_t> part) {
        Ids window = repeated;
        window.insert(window.end(), part.begin(), part.end());
        return framed(window);
      };
      return consecutive_windows(std::span(ids).subspan(repeated.size()),
                                 room(false, std::ssize(repeated), "its prompt"), frame);
    }
    row = framed(ids);
  }
  if (row.ids.empty()) fail(ErrorKind::Value, "{} has no tokens", name);
  return {std::move(row)};
}

TextRows RowMaker::of_pair(std::string_view first, std::string_view second, PairSide long_side,
                           const std::string& name) const {
  const bool cuts_first = long_side == PairSide::First;
  const Ids fixed = bare_ids(cuts_first ? second : first);
  const Ids cut = bare_ids(cuts_first ? first : second);
  const auto frame = [&](std::span<const int64_t> part) {
    return cuts_first ? framed(part, fixed) : framed(fixed, part);
  };
  const int64_t length =
      std::ssize(fixed) + std::ssize(cut) + post_processor_of(tokenizer_).special_count(true);
  if (length == 0) fail(ErrorKind::Value, "{} has no tokens", name);
  if (length <= max_length_) return {frame(cut)};
  if (long_texts_ == LongTexts::Refuse) refuse_length(name, length);
  const int64_t left = room(true, std::ssize(fixed), cuts_first ? "the hypothesis" : "the query");
  if (long_texts_ == LongTexts::Average) return consecutive_windows(cut, left, frame);
  const auto strategy = cuts_first ? TruncationStrategy::OnlyFirst : TruncationStrategy::OnlySecond;
  return {row_of(
      tokenizer_.encode_pair(first, second, {.truncation = strategy, .max_length = max_length_}))};
}

}  // namespace wick::models
