#include "models/tokenizer/control_tokens.hpp"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "models/tokenizer/character_classes.hpp"

namespace wick::models {
namespace {

/// Gives </x> for <x>, and <x> for </x>.
std::string partner_tag(std::string tag) {
  return tag[1] == '/' ? tag.erase(1, 1) : tag.insert(1, "/");
}

bool has_control_prefix(std::string_view tag) {
  return tag.starts_with("<|") || tag.starts_with("<｜");
}

}  // namespace

bool looks_like_control_token(std::string_view tag) {
  const bool is_angled = tag.starts_with('<') && tag.ends_with('>');
  const bool is_square = tag.starts_with('[') && tag.ends_with(']');
  return has_control_prefix(tag) || (tag.size() >= 3 && (is_angled || is_square));
}

ControlTokenGuard::ControlTokenGuard(const AuthoredPrompt& prompt, const AddedTokens& added,
                                     TextSearch template_mentions)
    : prompt_(prompt), added_(added), template_mentions_(std::move(template_mentions)) {}

bool ControlTokenGuard::allows(TokenId id, Piece match) {
  const AddedToken* token = added_.find(id);
  if (token == nullptr) return true;
  auto known = writers_.find(id);
  if (known == writers_.end()) known = writers_.emplace(id, least_trusted_writer(*token)).first;
  return known->second == Author::Caller || author_of(match) <= known->second;
}

Author ControlTokenGuard::least_trusted_writer(const AddedToken& token) const {
  const std::string& tag = token.content;
  if (token.special || has_control_prefix(tag)) return Author::Template;
  if (!looks_like_control_token(tag)) return Author::Caller;
  const std::string partner = partner_tag(tag);
  if (!template_mentions_(tag) && !template_mentions_(partner)) return Author::Caller;
  return tag.starts_with('<') && added_.find(partner) != nullptr ? Author::Assistant
                                                                 : Author::Template;
}

Author ControlTokenGuard::author_of(Piece match) const {
  const std::span origins(match.origins, match.text.size());
  const std::size_t begin = std::ranges::min(origins, {}, &ByteOrigin::start).start;
  const std::size_t end = std::ranges::max(origins, {}, &ByteOrigin::end).end;
  // A normalizer may make the space before a token a part of it, as in "▁</s>". A message that
  // supplies only that space has not written the token.
  const std::size_t start = after_spaces(std::string_view(prompt_.text).substr(0, end), begin);
  const auto authors = std::span(prompt_.authors).first(end).subspan(start < end ? start : begin);
  return authors.empty() ? Author::Caller : std::ranges::max(authors);
}

}  // namespace wick::models
