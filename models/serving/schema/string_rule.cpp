#include "models/serving/schema/string_rule.hpp"

#include <algorithm>
#include <charconv>

#include "models/serving/schema/char_class.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models::schema {
namespace {

using std::int32_t;

constexpr char32_t kLastControl = 0x1F;
constexpr char32_t kFirstHigh = 0xD800;
constexpr char32_t kFirstLow = 0xDC00;
constexpr char32_t kLastLow = 0xDFFF;

bool has_only_surrogates(char32_t first, char32_t last) {
  return first >= kFirstHigh && last <= kLastLow;
}

char32_t from_surrogates(char32_t high, char32_t low) {
  return 0x10000 + ((high - kFirstHigh) << 10U) + (low - kFirstLow);
}

/// For each state, those that a character leads to it from.
std::vector<std::vector<int32_t>> predecessors(const CharDfa& dfa, Budget& budget) {
  std::vector<std::vector<int32_t>> sources(dfa.states.size());
  for (int32_t state = 0; state < std::ssize(dfa.states); ++state) {
    budget.spend(16 + dfa.states[state].edges.size());
    char32_t first = 0;
    for (const CharDfa::Edge& edge : dfa.states[state].edges) {
      std::vector<int32_t>& list = sources[edge.target];
      if (!has_only_surrogates(first, edge.last) && (list.empty() || list.back() != state))
        list.push_back(state);
      first = edge.last + 1;
    }
  }
  return sources;
}

}  // namespace

StringRule::StringRule(std::shared_ptr<const CharDfa> dfa, Counts length, Escapes escapes,
                       Budget& budget)
    : dfa_(std::move(dfa)),
      length_(length),
      escapes_(escapes),
      shortest_(dfa_->states.size(), kInfinite) {
  const std::vector<std::vector<int32_t>> sources = predecessors(*dfa_, budget);
  const std::size_t states = sources.size();
  // The first row is a breadth-first search backwards from the accepting states.
  std::vector<int32_t> queue;
  const auto reach = [&](int32_t state, int32_t distance) {
    if (shortest_[state] != kInfinite) return;
    shortest_[state] = distance;
    queue.push_back(state);
  };
  for (int32_t state = 0; state < std::ssize(sources); ++state) {
    if (dfa_->states[state].accepts) reach(state, 0);
  }
  for (std::size_t done = 0; done < queue.size();) {
    const int32_t state = queue[done++];
    for (const int32_t source : sources[state]) reach(source, shortest_[state] + 1);
  }
  for (int32_t row = 1; row <= length.min; ++row) {
    shortest_.resize(shortest_.size() + states, kInfinite);
    for (std::size_t state = 0; state < states; ++state) {
      budget.spend(2 + sources[state].size());
      for (const int32_t source : sources[state]) {
        int32_t& best = shortest_[row * states + source];
        best = std::min(best, shortest_[(row - 1) * states + state] + 1);
      }
    }
  }
}

bool StringRule::can_finish(int32_t state, int32_t count) const {
  const int32_t more = shortest_[std::max(length_.min - count, 0) * dfa_->states.size() + state];
  return more != kInfinite && count + more <= length_.max;
}

bool StringRule::allows(const Frame& frame, char32_t first, char32_t last) const {
  for (const CharDfa::Edge& edge : dfa_->states[frame.index].edges_from(first)) {
    if (first > last) break;
    if (!has_only_surrogates(first, std::min(last, edge.last)) &&
        can_finish(edge.target, frame.count + 1))
      return true;
    first = edge.last + 1;
  }
  return false;
}

bool StringRule::allows_units(const Frame& frame, char32_t first, char32_t last) const {
  if (allows(frame, first, last)) return true;
  first = std::max(first, kFirstHigh);
  last = std::min<char32_t>(last, kFirstLow - 1);
  return first <= last &&
         allows(frame, from_surrogates(first, kFirstLow), from_surrogates(last, kLastLow));
}

bool StringRule::take(Frame& frame, char32_t c) const {
  if (!allows(frame, c, c)) return false;
  // Without a maximum, all counts from the minimum on are one state.
  const bool counts = length_.max != kInfinite || frame.count < length_.min;
  frame = {.rule = frame.rule,
           .phase = Phase::Text,
           .index = dfa_->states[frame.index].edges_from(c)[0].target,
           .count = frame.count + (counts ? 1 : 0)};
  return true;
}

bool StringRule::advance_text(Frame& frame, unsigned char byte) const {
  if (byte == '"') {
    const bool is_whole = dfa_->states[frame.index].accepts && frame.count >= length_.min;
    frame = {frame.rule, Phase::Done};
    return is_whole;
  }
  if (byte == '\\') {
    frame.phase = Phase::AfterBackslash;
    if (escapes_ == Escapes::Any) return allows(frame, 0, kLastCodePoint);
    return allows(frame, 0, kLastControl) || allows(frame, '"', '"') || allows(frame, '\\', '\\');
  }
  if (byte < 0x80) return byte >= ' ' && take(frame, byte);
  if (byte < 0xC2 || byte > 0xF4) return false;
  frame.phase = Phase::InCharacter;
  frame.detail = 1 + static_cast<int>(byte >= 0xE0) + static_cast<int>(byte >= 0xF0);
  frame.partial = byte & (0x3FU >> frame.detail);
  return narrow_character(frame);
}

bool StringRule::narrow_character(Frame& frame) const {
  const unsigned open_bits = 6U * frame.detail;
  const auto first = static_cast<char32_t>(frame.partial << open_bits);
  const char32_t last = first + ((1U << open_bits) - 1);
  if (frame.detail == 0) return take(frame, first);
  // Only the lead bytes E0 and F0 have no bits, and they must not start an overlong form.
  if (frame.partial == 0) return allows(frame, frame.detail == 2 ? 0x800 : 0x10000, last);
  const bool is_all_valid = last <= kLastCodePoint && (last < kFirstHigh || first > kLastLow);
  if (!is_all_valid || dfa_->states[frame.index].edges_from(first)[0].last < last)
    return allows(frame, first, last);
  // The remaining bytes make no difference, and forgetting the bits saves thousands of states.
  const std::uint8_t remaining = frame.detail;
  if (!take(frame, first)) return false;
  frame.phase = Phase::InTakenCharacter;
  frame.detail = remaining;
  return true;
}

bool StringRule::advance_backslash(Frame& frame, unsigned char byte) const {
  if (byte == 'u') {
    frame.phase = Phase::InEscape;
    frame.detail = 4;
    return escapes_ == Escapes::Any || allows(frame, 0, kLastControl);
  }
  if (byte == '/' && escapes_ == Escapes::Needed) return false;
  const std::size_t which = std::string_view(R"("\/bfnrt)").find(static_cast<char>(byte));
  return which != std::string_view::npos && take(frame, std::string_view("\"\\/\b\f\n\r\t")[which]);
}

bool StringRule::advance_escape(Frame& frame, unsigned char byte) const {
  const auto letter = static_cast<char>(byte);
  unsigned digit = 0;
  if (std::from_chars(&letter, &letter + 1, digit, 16).ec != std::errc()) return false;
  frame.partial = frame.partial << 4U | digit;
  const unsigned open_bits = 4U * --frame.detail;
  const auto bits = static_cast<char32_t>(frame.partial << open_bits);
  const char32_t first = bits & 0xFFFFU;
  const char32_t last = first + ((1U << open_bits) - 1);
  if (escapes_ == Escapes::Needed) {
    if (first > kLastControl) return false;
    return frame.detail == 0 ? take(frame, first)
                             : allows(frame, first, std::min(last, kLastControl));
  }
  if (frame.phase == Phase::InLowEscape) {
    if (last < kFirstLow || first > kLastLow) return false;
    const char32_t least = from_surrogates(bits >> 16U, std::max(first, kFirstLow));
    const char32_t most = from_surrogates(bits >> 16U, std::min(last, kLastLow));
    return frame.detail == 0 ? take(frame, least) : allows(frame, least, most);
  }
  if (frame.detail == 0) {
    if (!has_only_surrogates(first, last)) return take(frame, first);
    frame.phase = Phase::BeforeLowBackslash;
  }
  return allows_units(frame, first, last);
}

bool StringRule::advance(Frame& frame, unsigned char byte) const {
  switch (frame.phase) {
    case Phase::Start: frame.phase = Phase::Text; return byte == '"';
    case Phase::Text: return advance_text(frame, byte);
    case Phase::InCharacter:
      if (!is_continuation(static_cast<char>(byte))) return false;
      if (frame.partial == 0 && byte < (frame.detail == 2 ? 0xA0 : 0x90)) return false;
      frame.partial = frame.partial << 6U | (byte & 0x3FU);
      --frame.detail;
      return narrow_character(frame);
    case Phase::InTakenCharacter:
      if (--frame.detail == 0) frame.phase = Phase::Text;
      return is_continuation(static_cast<char>(byte));
    case Phase::AfterBackslash: return advance_backslash(frame, byte);
    case Phase::InEscape:
    case Phase::InLowEscape: return advance_escape(frame, byte);
    case Phase::BeforeLowBackslash: frame.phase = Phase::BeforeLowU; return byte == '\\';
    case Phase::BeforeLowU:
      frame.phase = Phase::InLowEscape;
      frame.detail = 4;
      return byte == 'u';
    default: return false;
  }
}

std::optional<int32_t> StringRule::free_characters(const Frame& frame) const {
  if (frame.phase != Phase::Text) return {};
  const std::vector<CharDfa::Edge>& edges = dfa_->states[frame.index].edges;
  if (edges.size() > 1 || edges[0].target != frame.index) return {};
  return length_.max - frame.count;
}

}  // namespace wick::models::schema
