#include "models/tokenizer/lengths.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/fail.hpp"

namespace wick::models {
namespace {

/// Padding is allocated on a setting's word alone.
constexpr std::int64_t kMostPadding = 1 << 24;

TextSide read_side(const Json& direction) {
  return read_choice<TextSide>(direction, {{"Right", TextSide::Right}, {"Left", TextSide::Left}},
                               "Right");
}

std::int64_t checked(const char* name, std::int64_t value, std::int64_t least, std::int64_t most) {
  if (value < least || value > most)
    fail(ErrorKind::Value, "{} is {}, but it must be from {} to {}", name, value, least, most);
  return value;
}

void shorten(std::vector<std::int64_t>& ids, std::int64_t length, TextSide side) {
  if (side == TextSide::Left) ids.erase(ids.begin(), ids.end() - length);
  ids.resize(length);
}

/// How many tokens each of two texts keeps, when together they have more than `room`.
std::pair<std::int64_t, std::int64_t> share(TruncationStrategy strategy, std::int64_t first,
                                            std::int64_t second, std::int64_t room) {
  if (room == 0) return {0, 0};
  if (strategy == TruncationStrategy::LongestFirst) {
    const std::int64_t shorter = std::min({first, second, room / 2});
    return first > second ? std::pair(room - shorter, shorter) : std::pair(shorter, room - shorter);
  }
  const bool cuts_first = strategy == TruncationStrategy::OnlyFirst;
  const std::int64_t whole = cuts_first ? second : first;
  if (whole >= room) {
    fail(ErrorKind::Value,
         "only the {} text may be truncated, but the other has {} tokens and there is room for {}",
         cuts_first ? "first" : "second", whole, room);
  }
  return cuts_first ? std::pair(room - whole, whole) : std::pair(whole, room - whole);
}

}  // namespace

Truncation::Truncation(const Json& settings) {
  if (settings.is_null()) return;
  // With a stride, what is cut off would come back as further windows.
  settings["stride"].allow_only({"0"});
  strategy_ = read_choice<TruncationStrategy>(settings["strategy"],
                                              {{"LongestFirst", TruncationStrategy::LongestFirst},
                                               {"OnlyFirst", TruncationStrategy::OnlyFirst},
                                               {"OnlySecond", TruncationStrategy::OnlySecond}});
  max_length_ = read_size(settings["max_length"], INT64_MAX);
  side_ = read_side(settings["direction"]);
}

Truncation Truncation::with(const EncodeOptions& options) const {
  Truncation result = *this;
  if (options.max_length) {
    result.max_length_ = checked("max_length", *options.max_length, 0, INT64_MAX);
    if (strategy_ == TruncationStrategy::DoNotTruncate)
      result.strategy_ = TruncationStrategy::LongestFirst;
  }
  result.strategy_ = options.truncation.value_or(result.strategy_);
  result.side_ = options.truncation_side.value_or(side_);
  if (result.strategy_ != TruncationStrategy::DoNotTruncate && !result.max_length_)
    fail(ErrorKind::Value, "truncation needs max_length, since the tokenizer's file has none");
  return result;
}

void Truncation::apply(Sequences& sequences, std::int64_t special_count) const {
  if (strategy_ == TruncationStrategy::DoNotTruncate) return;
  const std::int64_t room = *max_length_ - special_count;
  if (room < 0) {
    fail(ErrorKind::Value, "max_length is {}, but the special tokens alone are {}", *max_length_,
         special_count);
  }
  const std::int64_t first = std::ssize(sequences.first);
  const std::int64_t second = sequences.second ? std::ssize(*sequences.second) : 0;
  if (first + second <= room) return;
  const auto [first_keeps, second_keeps] = share(strategy_, first, second, room);
  shorten(sequences.first, first_keeps, side_);
  if (sequences.second) shorten(*sequences.second, second_keeps, side_);
}

Padding::Padding(const Json& settings, const Truncation& truncation, TokenId id)
    : max_length_(truncation.max_length()), id_(read_id(settings["pad_id"], id)) {
  if (settings.is_null()) return;
  const Json strategy = settings["strategy"];
  if (strategy.is_object()) {
    strategy_ = PaddingStrategy::MaxLength;
    max_length_ = read_size(strategy["Fixed"], kMostPadding);
  } else {
    strategy_ =
        read_choice<PaddingStrategy>(strategy, {{"BatchLongest", PaddingStrategy::Longest}});
  }
  multiple_ = std::max<std::int64_t>(1, read_size(settings["pad_to_multiple_of"], kMostPadding, 1));
  side_ = read_side(settings["direction"]);
  type_id_ = read_id(settings["pad_type_id"], 0);
}

Padding Padding::with(const EncodeOptions& options) const {
  Padding result = *this;
  if (options.pad_to_multiple_of) {
    result.multiple_ = checked("pad_to_multiple_of", *options.pad_to_multiple_of, 1, kMostPadding);
    if (strategy_ == PaddingStrategy::DoNotPad) result.strategy_ = PaddingStrategy::Longest;
  }
  result.strategy_ = options.padding.value_or(result.strategy_);
  result.side_ = options.padding_side.value_or(side_);
  result.id_ = checked("pad_id", options.pad_id.value_or(id_), 0, INT32_MAX);
  if (options.max_length) result.max_length_ = options.max_length;
  if (result.strategy_ != PaddingStrategy::MaxLength) return result;
  if (!result.max_length_)
    fail(ErrorKind::Value, "this padding needs max_length, since the tokenizer's file has none");
  checked("max_length, to pad to,", *result.max_length_, 0, kMostPadding);
  return result;
}

std::int64_t Padding::length(std::int64_t longest) const {
  if (strategy_ == PaddingStrategy::DoNotPad) return longest;
  const std::int64_t least = strategy_ == PaddingStrategy::MaxLength ? *max_length_ : longest;
  return std::max(longest, (least + multiple_ - 1) / multiple_ * multiple_);
}

void Padding::apply(Encoding& encoding, std::int64_t length) const {
  const auto pad = [&](std::vector<std::int64_t>& list, std::int64_t value) {
    list.insert(side_ == TextSide::Left ? list.begin() : list.end(), length - list.size(), value);
  };
  pad(encoding.input_ids, id_);
  pad(encoding.attention_mask, 0);
  pad(encoding.token_type_ids, type_id_);
}

}  // namespace wick::models
