// Keeps the text of messages from becoming control tokens, which would let it forge a turn.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string_view>

#include "models/tokenizer/added_tokens.hpp"
#include "models/tokenizer/authorship.hpp"

namespace wick::models {

/// Whether a token has the form of a tag. Every control token is special, or else has that form.
[[nodiscard]] bool looks_like_control_token(std::string_view tag);

/// Decides where in one prompt each added token may stand.
///
/// Only the template may write a special token. Many models steer with tokens that are not marked
/// special, such as <tool_call> or <｜User｜>, so any token between "<|" and "|>" counts too, as
/// does any bracketed one that the template mentions. Of those, a pair of tags such as <think> and
/// </think> may also stand in an assistant's turn, because the model writes them itself. All other
/// added tokens, such as runs of spaces, are ordinary text.
class ControlTokenGuard {
 public:
  using TextSearch = std::function<bool(std::string_view)>;

  ControlTokenGuard(const AuthoredPrompt& prompt, const AddedTokens& added,
                    TextSearch template_mentions);

  /// `match` is the part of the prompt that would become the token. It must have origins.
  bool allows(TokenId id, Piece match);

 private:
  [[nodiscard]] Author least_trusted_writer(const AddedToken& token) const;
  [[nodiscard]] Author author_of(Piece match) const;

  const AuthoredPrompt& prompt_;
  const AddedTokens& added_;
  TextSearch template_mentions_;
  /// Remembers `least_trusted_writer`, which searches the template.
  std::map<TokenId, Author> writers_;
};

}  // namespace wick::models
