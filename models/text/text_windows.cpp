#include "models/text/text_windows.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/character_classes.hpp"
#include "models/tokenizer/post_processor.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

using std::int64_t;
using Ids = std::vector<int64_t>;

void check_utf8(std::string_view given, std::string_view name) {
  if (const std::size_t valid = valid_utf8_length(given); valid < given.size())
    fail(ErrorKind::Value, "{} is not valid UTF-8, from offset {} on", name, valid);
}

Ids with_special_tokens(const Tokenizer& tokenizer, Ids ids) {
  return post_processor_of(tokenizer)({std::move(ids), std::nullopt}, true).input_ids;
}

}  // namespace

std::string TextWindows::prepared(std::string_view text) const {
  std::string whole = settings_.prompt;
  whole += text;
  if (!settings_.lowers_case) return whole;
  std::string lower;
  CancellationPoll poll;
  for (std::size_t at = 0; at < whole.size(); poll())
    append_lowercase(lower, next_character(whole, at));
  return lower;
}

int64_t TextWindows::count_tokens(std::string_view text) const {
  check_utf8(text, "the text");
  return std::ssize(tokenizer_.encode(prepared(text)).input_ids);
}

std::vector<Window> TextWindows::of(std::string_view text, int64_t index) const {
  const std::string name = "the text at index " + std::to_string(index);
  check_utf8(text, name);
  const EncodeOptions options = settings_.long_texts == LongTexts::Truncate
                                    ? EncodeOptions{.max_length = max_length_}
                                    : EncodeOptions{.add_special_tokens = false};
  Ids ids = tokenizer_.encode(prepared(text), options).input_ids;
  if (!options.add_special_tokens) {
    const int64_t length = std::ssize(ids) + post_processor_of(tokenizer_).special_count(false);
    if (length > max_length_ && settings_.long_texts == LongTexts::Average) return split(ids);
    if (length > max_length_) {
      fail(ErrorKind::Value,
           "{} has {} tokens, but the model reads at most {}: split it, or set the option "
           "long_texts to truncate or average",
           name, length, max_length_);
    }
    ids = with_special_tokens(tokenizer_, std::move(ids));
  }
  if (ids.empty()) fail(ErrorKind::Value, "{} has no tokens", name);
  return {{std::move(ids)}};
}

std::vector<Window> TextWindows::split(const Ids& ids) const {
  // Each window repeats the prompt, without any of its last tokens that merged with the text.
  Ids prompt = tokenizer_.encode(prepared(""), {.add_special_tokens = false}).input_ids;
  prompt.erase(std::ranges::mismatch(prompt, ids).in1, prompt.end());
  const int64_t room =
      max_length_ - post_processor_of(tokenizer_).special_count(false) - std::ssize(prompt);
  if (room < 1) {
    fail(ErrorKind::Value,
         "the model reads at most {} tokens, and its prompt and special tokens fill them",
         max_length_);
  }
  std::vector<Window> windows;
  CancellationPoll poll;
  for (int64_t first = std::ssize(prompt); first < std::ssize(ids); first += room, poll(room)) {
    const int64_t count = std::min(room, std::ssize(ids) - first);
    Ids window = prompt;
    window.insert(window.end(), ids.begin() + first, ids.begin() + first + count);
    windows.push_back({with_special_tokens(tokenizer_, std::move(window)), count});
  }
  return windows;
}

}  // namespace wick::models
