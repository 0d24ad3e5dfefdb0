// Truncation and padding.
#pragma once

#include <wick/models/tokenizer.hpp>

#include <cstdint>
#include <optional>

#include "models/tokenizer/post_processor.hpp"

namespace wick::models {

class Truncation {
 public:
  explicit Truncation(const Json& settings);

  /// These settings, with a call's options over them.
  [[nodiscard]] Truncation with(const EncodeOptions& options) const;
  /// Leaves room for `special_count` more tokens.
  void apply(Sequences& sequences, std::int64_t special_count) const;
  [[nodiscard]] std::optional<std::int64_t> max_length() const { return max_length_; }

 private:
  TruncationStrategy strategy_ = TruncationStrategy::DoNotTruncate;
  std::optional<std::int64_t> max_length_;
  TextSide side_ = TextSide::Right;
};

class Padding {
 public:
  /// `id` is for a file that does not pad.
  Padding(const Json& settings, const Truncation& truncation, TokenId id);

  [[nodiscard]] Padding with(const EncodeOptions& options) const;
  /// The length of all the encodings of a call, of which the longest has `longest` tokens.
  [[nodiscard]] std::int64_t length(std::int64_t longest) const;
  void apply(Encoding& encoding, std::int64_t length) const;

 private:
  PaddingStrategy strategy_ = PaddingStrategy::DoNotPad;
  std::optional<std::int64_t> max_length_;
  std::int64_t multiple_ = 1;
  TextSide side_ = TextSide::Right;
  std::int64_t id_;
  std::int64_t type_id_ = 0;
};

}  // namespace wick::models
