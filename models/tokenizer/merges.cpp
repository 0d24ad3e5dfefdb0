#include "models/tokenizer/merges.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <iterator>
#include <string>
#include <utility>

#include "base/fail.hpp"
#include "models/tokenizer/cancellation.hpp"

namespace wick::models {
namespace {

constexpr std::int32_t kNone = -1;

std::pair<std::string_view, std::string_view> read_pair(const Json& merge) {
  if (merge.is_array() && merge.size() == 2) return {merge.at(0).view(), merge.at(1).view()};
  const std::string_view both = merge.is_string() ? merge.view() : "";
  const std::size_t space = both.find(' ');
  if (space == std::string_view::npos || space != both.rfind(' '))
    merge.refuse(R"(but it must be two tokens, as "a b" or ["a", "b"])");
  return {both.substr(0, space), both.substr(space + 1)};
}

}  // namespace

Merges::Merges(const Json& merges, const Vocabulary& vocabulary, std::size_t prefix) {
  if (!merges.is_array()) merges.refuse("but it must be a list");
  slots_.resize(std::bit_ceil(2 * merges.size() + 2));
  std::string joined;
  for (std::uint32_t rank = 0; rank < merges.size(); ++rank) {
    const Json merge = merges.at(rank);
    // This is the header line of a merges.txt, which is not a merge.
    if (merge.is_string() && merge.view().starts_with("#version")) continue;
    const auto id_of = [&](std::string_view token) {
      const std::optional<TokenId> id = vocabulary.find(token);
      if (!id) merge.refuse(text(R"(but "{}" is not in the vocabulary)", token));
      return *id;
    };
    const auto [left, right] = read_pair(merge);
    joined.assign(left).append(right.substr(std::min(prefix, right.size())));
    const Merge rule{id_of(left), id_of(right), id_of(joined), rank};
    slots_[slot_of(rule.left, rule.right)] = rule;
  }
}

const Merge* Merges::find(TokenId left, TokenId right) const {
  const Merge& slot = slots_[slot_of(left, right)];
  return slot.left != kNone ? &slot : nullptr;
}

std::vector<Merge> Merges::by_rank() const {
  std::vector<Merge> merges;
  std::ranges::copy_if(slots_, std::back_inserter(merges),
                       [](const Merge& slot) { return slot.left != kNone; });
  std::ranges::sort(merges, {}, &Merge::rank);
  return merges;
}

std::size_t Merges::slot_of(TokenId left, TokenId right) const {
  const std::uint64_t pair = static_cast<std::uint64_t>(left) << 32 | right;
  const std::size_t mask = slots_.size() - 1;
  // Fibonacci hashing: the top bits of the product depend on all of the pair.
  std::size_t slot = pair * 0x9E37'79B9'7F4A'7C15 >> std::countl_zero(mask);
  while (slots_[slot].left != kNone && (slots_[slot].left != left || slots_[slot].right != right))
    slot = (slot + 1) & mask;
  return slot;
}

std::size_t Merger::merge(std::span<std::int64_t> ids) {
  if (ids.size() < 2) return ids.size();
  if (ids.size() > INT32_MAX)
    fail(ErrorKind::Value, "a word has {} characters, and the limit is {}", ids.size(), INT32_MAX);
  const auto size = static_cast<std::int32_t>(ids.size());
  CancellationPoll poll;
  symbols_.clear();
  symbols_.reserve(size);
  for (std::int32_t i = 0; i < size; ++i, poll())
    symbols_.push_back({static_cast<TokenId>(ids[i]), i - 1, i + 1, nullptr});
  symbols_.back().next = kNone;
  for (std::int32_t i = 0; i < size; ++i, poll()) queue_merge(i);

  for (; !queue_.empty(); poll()) {
    std::ranges::pop_heap(queue_, std::greater());
    const std::uint64_t rank = queue_.back() >> 32;
    const auto position = static_cast<std::int32_t>(queue_.back());
    queue_.pop_back();
    Symbol& left = symbols_[position];
    // An entry is stale, and is skipped, if one of its two symbols has since merged with another.
    if (left.merge == nullptr || left.merge->rank != rank) continue;
    Symbol& right = symbols_[left.next];
    right.merge = nullptr;
    left.id = left.merge->joined;
    left.next = right.next;
    if (left.next != kNone) symbols_[left.next].previous = position;
    if (left.previous != kNone) queue_merge(left.previous);
    queue_merge(position);
  }

  std::size_t count = 0;
  for (std::int32_t i = 0; i != kNone; i = symbols_[i].next) ids[count++] = symbols_[i].id;
  return count;
}

void Merger::merge_spans(WordSpans& spans) const {
  if (spans.size() < 2) return;
  std::size_t count = 0;
  for (std::int32_t i = 0; i != kNone; i = symbols_[i].next) {
    const std::int32_t next = symbols_[i].next;
    spans[count++] = {spans[i].begin, next != kNone ? spans[next].begin : spans.back().end};
  }
  spans.resize(count);
}

void Merger::queue_merge(std::int32_t position) {
  Symbol& symbol = symbols_[position];
  symbol.merge =
      symbol.next != kNone ? merges_->find(symbol.id, symbols_[symbol.next].id) : nullptr;
  if (symbol.merge == nullptr) return;
  queue_.push_back(std::uint64_t{symbol.merge->rank} << 32 | position);
  std::ranges::push_heap(queue_, std::greater());
}

}  // namespace wick::models
