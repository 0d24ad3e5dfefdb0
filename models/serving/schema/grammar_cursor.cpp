#include "models/serving/schema/grammar_cursor.hpp"

#include <algorithm>
#include <limits>

#include "base/fail.hpp"
#include "base/thread_state.hpp"

namespace wick::models {
namespace {

using std::int32_t;
using std::int64_t;

constexpr std::size_t kByteValues = 256;
/// The caches are emptied between tokens once they pass the first size. Only a schema with hundreds
/// of overlapping patterns can reach the second within one token.
constexpr std::size_t kUsualCacheBytes = 8 << 20;
constexpr std::size_t kMaxCacheBytes = 128 << 20;
/// Every request of a batch waits for a mask, so its work has a limit.
constexpr std::uint64_t kMaxMaskSteps = 30'000'000;

}  // namespace

GrammarCursor::GrammarCursor(std::shared_ptr<const TokenGrammar> grammar)
    : grammar_(std::move(grammar)) {}

void GrammarCursor::restart(schema::Readings readings) {
  current_ = kDead;
  masks_.clear();
  numbers_.clear();
  states_.clear();
  transitions_.assign(kByteValues, kUnknown);
  cached_bytes_ = 0;
  number_of({});
  current_ = number_of(std::move(readings));
}

int32_t GrammarCursor::number_of(schema::Readings readings) {
  if (const auto known = numbers_.find(readings); known != numbers_.end()) return known->second;
  cached_bytes_ += sizeof(State) + 64;
  for (const schema::Stack& stack : readings)
    cached_bytes_ += sizeof(schema::Stack) + stack.size() * sizeof(schema::Frame);
  const auto number = static_cast<int32_t>(states_.size());
  State& state = states_.emplace_back();
  state.readings = &numbers_.emplace(std::move(readings), number).first->first;
  return number;
}

int32_t GrammarCursor::find_next(int32_t state, unsigned char byte) {
  if (states_[state].row == 0) {
    check_cancellation();
    transitions_.resize(transitions_.size() + kByteValues, kUnknown);
    states_[state].row = transitions_.size() - kByteValues;
    cached_bytes_ += kByteValues * sizeof(int32_t);
  }
  if (cached_bytes_ > kMaxCacheBytes || steps_ > kMaxMaskSteps) {
    fail(ErrorKind::Value,
         "json_schema has too many alternatives that match the same text, so finding the tokens "
         "that it allows is too much work: use fewer, or let them start differently");
  }
  schema::Readings readings =
      readings_after(grammar_->grammar, *states_[state].readings, byte, &steps_);
  const int32_t target = readings.empty() ? kDead : number_of(std::move(readings));
  return transitions_[states_[state].row + byte] = target;
}

void GrammarCursor::seek(std::span<const int64_t> generated) {
  if (current_ == kDead) {
    read_.clear();
    restart(schema::first_readings());
  }
  if (read_.size() > generated.size() ||
      !std::ranges::equal(read_, generated.first(read_.size()))) {
    current_ = number_of(schema::first_readings());
    read_.clear();
  }
  for (const int64_t id : generated.subspan(read_.size())) {
    if (cached_bytes_ > kUsualCacheBytes) restart(*states_[current_].readings);
    steps_ = 0;
    int32_t state = current_;
    for (const unsigned char byte : grammar_->tokens->bytes_of(id)) state = next(state, byte);
    if (state == kDead)
      fail(ErrorKind::Value, "the model's settings force the token {}, which json_schema forbids",
           id);
    read_.push_back(id);
    current_ = state;
  }
}

const GrammarCursor::Mask& GrammarCursor::current_mask() {
  if (const auto known = masks_.find(current_); known != masks_.end()) return known->second;
  const TokenTrie& tokens = *grammar_->tokens;
  const std::optional<int32_t> free =
      free_characters(grammar_->grammar, *states_[current_].readings);
  steps_ = 0;
  Mask mask;
  mask.plain_length = free.value_or(0);
  mask.ids =
      (free ? tokens.not_plain() : tokens.all())
          .walk(current_, [&](int32_t state, unsigned char byte) { return next(state, byte); });
  if (*states_[current_].readings == schema::first_readings())
    std::erase_if(mask.ids, [&](int32_t id) { return !tokens.may_start_text(id); });
  cached_bytes_ += mask.ids.capacity() * sizeof(int32_t);
  return masks_[current_] = std::move(mask);
}

void GrammarCursor::mask(std::span<float> scores, std::span<const int64_t> generated,
                         std::span<const int64_t> end_ids) {
  seek(generated);
  const Mask& allowed = current_mask();
  const bool is_whole = may_end(grammar_->grammar, *states_[current_].readings);
  if (!is_whole && allowed.ids.empty() && allowed.plain_length == 0) {
    fail(ErrorKind::Value, "the tokenizer has no token that json_schema allows after {} new tokens",
         generated.size());
  }
  constexpr float kForbidden = -std::numeric_limits<float>::infinity();
  const auto has_score = [&](int64_t id) { return id >= 0 && id < std::ssize(scores); };
  std::vector<std::pair<int32_t, float>> kept;
  kept.reserve(allowed.ids.size() + end_ids.size());
  for (const int32_t id : allowed.ids) {
    if (has_score(id)) kept.emplace_back(id, scores[id]);
  }
  for (const int64_t id : end_ids) {
    if (has_score(id)) kept.emplace_back(id, is_whole ? scores[id] : kForbidden);
  }
  const TokenTrie& tokens = *grammar_->tokens;
  const std::size_t may_stay =
      allowed.plain_length == 0 ? 0 : std::min(tokens.size(), scores.size());
  std::ranges::fill(scores.subspan(may_stay), kForbidden);
  if (may_stay > 0) {
    for (const int32_t id : tokens.all_but_plain(allowed.plain_length)) {
      if (has_score(id)) scores[id] = kForbidden;
    }
  }
  for (const auto& [id, score] : kept) scores[id] = score;
}

bool GrammarCursor::is_complete(std::span<const int64_t> generated) {
  seek(generated);
  return may_end(grammar_->grammar, *states_[current_].readings) && current_mask().ids.empty();
}

}  // namespace wick::models
