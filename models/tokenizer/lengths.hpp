// Truncation and padding.
#pragma once

#include <wick/models/tokenizer.hpp>

#include <cstdint>
#include <optional>

#include "models/tokenizer/post_processor.hpp"

namespace wick::models {

/// The settings for truncation and padding in a tokenizer's files. They only supply defaults for a
/// call's options, and never turn truncation or padding on.
struct LengthDefaults {
  /// `config` is the tokenizer_config.json, which may be null. Its keys override those of the
  /// other two, which are from tokenizer.json.
  static LengthDefaults read(const Json& truncation, const Json& padding, const Json& config);

  std::optional<std::int64_t> truncated_length;
  std::optional<std::int64_t> padded_length;
  TextSide truncation_side = TextSide::Right;
  TextSide padding_side = TextSide::Right;
  std::optional<TokenId> pad_id;
  TokenId pad_type_id = 0;
};

/// The `model_max_length` of a tokenizer_config.json, unless it has no limit.
std::optional<std::int64_t> read_model_max_length(const Json& config);

class Truncation {
 public:
  Truncation(const EncodeOptions& options, const LengthDefaults& defaults);

  /// Leaves room for `special_count` more tokens.
  void apply(Sequences& sequences, std::int64_t special_count) const;

 private:
  TruncationStrategy strategy_;
  std::optional<std::int64_t> max_length_;
  TextSide side_;
};

class Padding {
 public:
  Padding(const EncodeOptions& options, const LengthDefaults& defaults);

  /// The length to pad all the encodings of a call to, when the longest has `longest` tokens.
  [[nodiscard]] std::int64_t length(std::int64_t longest) const;
  void apply(Encoding& encoding, std::int64_t length) const;

 private:
  PaddingStrategy strategy_;
  std::optional<std::int64_t> max_length_;
  std::int64_t multiple_;
  TextSide side_;
  std::int64_t id_;
  std::int64_t type_id_;
};

}  // namespace wick::models
