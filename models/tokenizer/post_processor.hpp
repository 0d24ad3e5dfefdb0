#pragma once

#include <wick/models/tokenizer.hpp>

#include <cstdint>
#include <optional>
#include <vector>

#include "models/tokenizer/json_fields.hpp"

namespace wick::models {

/// The tokens of a text, or of a pair.
struct Sequences {
  std::vector<std::int64_t> first;
  std::optional<std::vector<std::int64_t>> second;
};

/// Puts special tokens such as [CLS] and [SEP] around the texts, and sets each token's type id.
class PostProcessor {
 public:
  struct Part {
    enum class Kind : std::uint8_t { First, Second, Special };

    Kind kind;
    TokenId type_id;
    TokenId id = 0;
  };
  using Template = std::vector<Part>;
  /// A step that takes the white space at a token's ends out of its offsets.
  struct Trim {
    /// Whether one space before the first token was added, and so is in no offset.
    bool has_prefix_space;
  };

  explicit PostProcessor(const Json& settings);

  [[nodiscard]] std::int64_t special_count(bool is_pair) const;
  [[nodiscard]] const std::vector<Trim>& trims() const { return trims_; }
  Encoding operator()(const Sequences& sequences, bool add_special_tokens) const;
  /// Adds the special tokens to one text's ids, except those that it already starts or ends with.
  [[nodiscard]] std::vector<std::int64_t> add_missing(std::vector<std::int64_t> ids) const;

 private:
  Template single_;
  Template pair_;
  std::vector<Trim> trims_;
};

const PostProcessor& post_processor_of(const Tokenizer& tokenizer);

}  // namespace wick::models
