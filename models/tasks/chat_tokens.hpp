// What a chat needs to know about its template's tokens.
#pragma once

#include <wick/models/tokenizer.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace wick::models {

[[nodiscard]] bool is_special_token(const Tokenizer& tokenizer, std::int64_t id);

/// The control token that the template writes right after an assistant's text, if there is one.
/// Many configs list only the end of a document, which a chat model never writes.
[[nodiscard]] std::optional<std::int64_t> end_of_turn_token(const Tokenizer& tokenizer,
                                                            const ChatTemplateOptions& options);

/// Returns ids that have the same text and the same control tokens as `prompt`, and that start with
/// as much of `earlier` as possible. A model may spell its reply in other tokens than the tokenizer
/// would, and only the model's own spelling is in the KV cache.
[[nodiscard]] std::vector<std::int64_t> respelled_like(const Tokenizer& tokenizer,
                                                       std::span<const std::int64_t> earlier,
                                                       std::span<const std::int64_t> prompt);

}  // namespace wick::models
