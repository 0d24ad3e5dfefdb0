#include "models/tokenizer/vocabulary.hpp"

#include <wick/json.hpp>

#include <algorithm>
#include <bit>
#include <functional>

#include "base/text.hpp"

namespace wick::models {

Vocabulary::Vocabulary(std::size_t size) : slots_(std::bit_ceil(2 * size + 1), {0, kFree, 0}) {
  entries_.reserve(size);
}

Vocabulary::Vocabulary(const Json& vocab) : Vocabulary(vocab.size()) {
  if (!vocab.is_object()) vocab.refuse("but it must be an object");
  vocab.each_member_as_written([&](std::string_view token, const Json& id) {
    Entry& slot = slots_[slot_of(token)];
    if (slot.size != kFree) id.refuse("but the token already has an id");
    add(slot, token, read_id(id));
  });
  if (!std::ranges::is_sorted(entries_, {}, &Entry::id))
    std::ranges::stable_sort(entries_, {}, &Entry::id);
  const auto twin = std::ranges::adjacent_find(entries_, {}, &Entry::id);
  if (twin != entries_.end())
    vocab[text_of(twin[1])].refuse(text(R"(which is also the id of "{}")", text_of(*twin)));
}

Vocabulary Vocabulary::from_scored_list(const Json& vocab, std::size_t most_token_bytes) {
  if (!vocab.is_array()) vocab.refuse("but it must be a list");
  Vocabulary vocabulary(vocab.size());
  for (std::size_t id = 0; id < vocab.size(); ++id) {
    const Json token = vocab.at(id).at(0);
    if (token.view().size() > most_token_bytes)
      token.refuse(text("but the limit for a token is {} bytes", most_token_bytes));
    vocabulary.add(vocabulary.slots_[vocabulary.slot_of(token.view())], token.view(),
                   static_cast<TokenId>(id));
  }
  return vocabulary;
}

void Vocabulary::add(Entry& slot, std::string_view token, TokenId id) {
  // The limit on the size of JSON keeps these within 32 bits.
  slot = {static_cast<std::uint32_t>(texts_.size()), static_cast<std::uint32_t>(token.size()), id};
  entries_.push_back(slot);
  texts_ += token;
  longest_ = std::max(longest_, token.size());
}

void Vocabulary::each_token(const std::function<void(std::string_view, TokenId)>& visit) const {
  for (const Entry& entry : entries_) visit(text_of(entry), entry.id);
}

std::string Vocabulary::to_json() const {
  std::string members;
  each_token([&](std::string_view token, TokenId id) {
    members += text("{}{}: {}", members.empty() ? "" : ",\n", json_string(token), id);
  });
  return '{' + members + '}';
}

std::optional<TokenId> Vocabulary::find(std::string_view token) const {
  if (token.size() > longest_) return std::nullopt;
  const Entry& slot = slots_[slot_of(token)];
  if (slot.size == kFree) return std::nullopt;
  return slot.id;
}

std::optional<std::string_view> Vocabulary::token(std::int64_t id) const {
  if (id >= 0 && id < std::ssize(entries_) && entries_[id].id == id) return text_of(entries_[id]);
  const auto found = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
  if (found == entries_.end() || found->id != id) return std::nullopt;
  return text_of(*found);
}

std::string_view Vocabulary::text_of(const Entry& entry) const {
  return {texts_.data() + entry.offset, entry.size};
}

std::size_t Vocabulary::slot_of(std::string_view token) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = std::hash<std::string_view>()(token) & mask;
  while (slots_[slot].size != kFree && text_of(slots_[slot]) != token) slot = (slot + 1) & mask;
  return slot;
}

}  // namespace wick::models
