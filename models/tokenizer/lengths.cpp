#include "models/tokenizer/lengths.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/fail.hpp"

namespace wick::models {
namespace {

/// This limit is needed because a setting alone decides how much memory padding takes.
constexpr std::int64_t kMostPadding = 1 << 24;

/// tokenizer_config.json spells a side in lower case, and tokenizer.json with a capital.
TextSide read_side(const Json& in_config, const Json& in_file) {
  if (!in_config.is_null())
    return read_choice<TextSide>(in_config, {{"right", TextSide::Right}, {"left", TextSide::Left}});
  return read_choice<TextSide>(in_file, {{"Right", TextSide::Right}, {"Left", TextSide::Left}},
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

std::optional<std::int64_t> read_model_max_length(const Json& config) {
  // A tokenizer that has no limit says 1e30, or in some files -1. Old files have the second key.
  const Json limit = config[config.contains("model_max_length") ? "model_max_length" : "max_len"];
  const double tokens = limit.number(INT32_MAX);
  if (tokens < 1 || tokens >= INT32_MAX) return {};
  return static_cast<std::int64_t>(tokens);
}

LengthDefaults LengthDefaults::read(const Json& truncation, const Json& padding,
                                    const Json& config) {
  LengthDefaults defaults;
  if (!truncation.is_null())
    defaults.truncated_length = read_size(truncation["max_length"], INT64_MAX);
  defaults.padded_length = padding["strategy"].is_object()
                               ? read_size(padding["strategy"]["Fixed"], kMostPadding)
                               : defaults.truncated_length;
  if (const std::optional<std::int64_t> limit = read_model_max_length(config))
    defaults.truncated_length = defaults.padded_length = limit;
  defaults.truncation_side = read_side(config["truncation_side"], truncation["direction"]);
  defaults.padding_side = read_side(config["padding_side"], padding["direction"]);
  if (!padding["pad_id"].is_null()) defaults.pad_id = read_id(padding["pad_id"]);
  defaults.pad_type_id = read_id(padding["pad_type_id"], 0);
  return defaults;
}

Truncation::Truncation(const EncodeOptions& options, const LengthDefaults& defaults)
    : strategy_(options.truncation.value_or(options.max_length
                                                ? TruncationStrategy::LongestFirst
                                                : TruncationStrategy::DoNotTruncate)),
      max_length_(options.max_length ? checked("max_length", *options.max_length, 0, INT64_MAX)
                                     : defaults.truncated_length),
      side_(options.truncation_side.value_or(defaults.truncation_side)) {
  if (strategy_ != TruncationStrategy::DoNotTruncate && !max_length_)
    fail(ErrorKind::Value, "truncation needs max_length, since the tokenizer's files have none");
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

Padding::Padding(const EncodeOptions& options, const LengthDefaults& defaults)
    : strategy_(options.padding.value_or(options.pad_to_multiple_of ? PaddingStrategy::Longest
                                                                    : PaddingStrategy::DoNotPad)),
      max_length_(options.max_length ? options.max_length : defaults.padded_length),
      multiple_(
          checked("pad_to_multiple_of", options.pad_to_multiple_of.value_or(1), 1, kMostPadding)),
      side_(options.padding_side.value_or(defaults.padding_side)),
      id_(checked("pad_id", options.pad_id.value_or(defaults.pad_id.value_or(0)), 0, INT32_MAX)),
      type_id_(defaults.pad_type_id) {
  if (strategy_ != PaddingStrategy::MaxLength) return;
  if (!max_length_)
    fail(ErrorKind::Value, "this padding needs max_length, since the tokenizer's files have none");
  checked("max_length, to pad to,", *max_length_, 0, kMostPadding);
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
