// Gives a chat template the variables that transformers gives it, and renders it.
#pragma once

#include <wick/models/chat_template.hpp>

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "models/hub/json.hpp"
#include "models/tokenizer/authorship.hpp"

namespace wick::models {

/// Maps a name such as "bos_token" to the token's text.
using NamedTokens = std::map<std::string, std::string>;

AuthoredPrompt render_chat_prompt(std::string_view source, const NamedTokens& tokens,
                                  std::span<const ChatMessage> messages,
                                  const ChatTemplateOptions& options);

/// Whether `ChatMessage` has a member for this key of a message's JSON.
bool is_message_member(std::string_view key);
/// Throws unless a message's texts are valid UTF-8. `index` is for errors.
void check_message_text(const ChatMessage& message, std::size_t index);
/// Returns an object, or null.
Json parse_extra_fields(const ChatMessage& message, std::size_t index);

}  // namespace wick::models
