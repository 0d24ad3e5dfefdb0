#include "models/tokenizer/added_tokens.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "base/text.hpp"
#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/character_classes.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

/// This limit bounds the matching work at each byte of a text.
constexpr std::size_t kMostTokenBytes = 4096;

bool is_inside_word(std::string_view text, std::size_t begin, std::size_t end) {
  return (begin > 0 && is_word_character(previous_character(text, begin))) ||
         (end < text.size() && is_word_character(next_character(text, end)));
}

AddedToken read_token(const Json& token, bool special) {
  check_added_token_size(token["content"].view(), token["content"]);
  return {.content = token["content"].string(),
          .special = special,
          .normalized = token["normalized"].boolean(!special),
          .lstrip = token["lstrip"].boolean(false),
          .rstrip = token["rstrip"].boolean(false),
          .single_word = token["single_word"].boolean(false)};
}

}  // namespace

void check_added_token_size(std::string_view content, const Json& place) {
  if (content.size() > kMostTokenBytes)
    place.refuse(text("but the limit for an added token is {} bytes", kMostTokenBytes));
}

AddedToken read_added_token(const Json& token) {
  return read_token(token, token["special"].boolean(false));
}

AddedToken read_special_token(const Json& token) {
  if (token.is_object()) return read_token(token, true);
  check_added_token_size(token.view(), token);
  return {.content = token.string(), .special = true};
}

TokenFinder::TokenFinder(std::vector<AddedToken> tokens) : tokens_(std::move(tokens)) {
  std::erase_if(tokens_, [](const AddedToken& token) { return token.content.empty(); });
  std::ranges::stable_sort(tokens_, {}, &AddedToken::content);
  const auto repeats = std::ranges::unique(tokens_, {}, &AddedToken::content);
  tokens_.erase(repeats.begin(), repeats.end());
  for (const AddedToken& token : tokens_)
    starts_token_[static_cast<unsigned char>(token.content[0])] = true;
}

const AddedToken* TokenFinder::longest_at_start(Piece piece, const TokenFilter& allows) const {
  const std::string_view text = piece.text;
  const AddedToken* longest = nullptr;
  // The candidates are the tokens that match the first `i` bytes of the text and are longer.
  std::span<const AddedToken> candidates = tokens_;
  for (std::size_t i = 0; i < text.size() && !candidates.empty(); ++i) {
    candidates = std::ranges::equal_range(
        candidates, static_cast<unsigned char>(text[i]), {},
        [&](const AddedToken& token) { return static_cast<unsigned char>(token.content[i]); });
    if (!candidates.empty() && candidates[0].content.size() == i + 1) {
      if (!allows || allows(candidates[0].id, piece.part(0, i + 1))) longest = candidates.data();
      candidates = candidates.subspan(1);
    }
  }
  return longest;
}

void TokenFinder::split(Piece piece, const TokenSink& on_token, const PieceSink& on_text,
                        const TokenFilter& allows) const {
  const std::string_view text = piece.text;
  std::size_t done = 0;
  const auto hand_on_text = [&](std::size_t end) {
    if (end > done) on_text(piece.part(done, end));
  };
  // As in `tokenizers`, the search continues inside the white space that `rstrip` consumed.
  std::size_t spaces_end = 0;
  CancellationPoll poll;
  for (std::size_t at = 0; at < text.size(); poll()) {
    const AddedToken* token = starts_token_[static_cast<unsigned char>(text[at])]
                                  ? longest_at_start(piece.part(at, text.size()), allows)
                                  : nullptr;
    if (token == nullptr) {
      ++at;
      continue;
    }
    std::size_t begin = at;
    std::size_t end = at += token->content.size();
    if (token->single_word && is_inside_word(text, begin, end)) continue;
    if (token->lstrip)
      begin = done + (begin > done ? before_spaces(text.substr(done, begin - done)) : 0);
    if (token->rstrip) end = spaces_end = after_spaces(text, std::max(end, spaces_end));
    hand_on_text(begin);
    if (end > begin) on_token(token->id, piece.part(begin, end));
    done = end;
  }
  hand_on_text(text.size());
}

AddedTokens::AddedTokens(const std::vector<AddedToken>& list, const Vocabulary& vocabulary,
                         const Normalizer& normalizer) {
  for (AddedToken token : list) {
    if (token.content.empty()) continue;
    const auto [place, is_new] = by_content_.emplace(token.content, tokens_.size());
    if (!is_new) {
      AddedToken& earlier = tokens_[place->second];
      token.id = earlier.id;
      token.special = token.special || earlier.special;
      earlier = std::move(token);
      continue;
    }
    // `tokenizers` numbers them in order after the vocabulary, whatever ids the file gives.
    const std::optional<TokenId> known = vocabulary.find(token.content);
    token.id = known ? *known : static_cast<TokenId>(vocabulary.size() + extra_++);
    by_id_[token.id] = tokens_.size();
    tokens_.push_back(std::move(token));
  }

  std::vector<AddedToken> raw;
  std::vector<AddedToken> normalized;
  for (const bool special : {true, false}) {
    for (const AddedToken& token : tokens_) {
      if (token.special != special) continue;
      (token.normalized ? normalized : raw).push_back(token);
      if (token.normalized) normalized.back().content = normalizer({token.content, true}).text;
    }
  }
  raw_ = TokenFinder(std::move(raw));
  normalized_ = TokenFinder(std::move(normalized));
}

const AddedToken* AddedTokens::find(std::string_view content) const {
  const auto found = by_content_.find(content);
  return found != by_content_.end() ? &tokens_[found->second] : nullptr;
}

const AddedToken* AddedTokens::find(std::int64_t id) const {
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? &tokens_[found->second] : nullptr;
}

}  // namespace wick::models
