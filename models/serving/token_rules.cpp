#include "models/serving/token_rules.hpp"

#include <wick/ops.hpp>

#include <algorithm>
#include <limits>

#include "base/fail.hpp"
#include "models/serving/schema/grammar_cursor.hpp"

namespace wick::models {

using std::int64_t;

TokenRules::TokenRules(const GenerateOptions& options, Constraints constraints,
                       int64_t prompt_length)
    : constraints_(std::move(constraints)),
      eos_ids_(options.eos_token_ids.value_or(std::vector<int64_t>())),
      prompt_length_(prompt_length),
      min_tokens_(options.min_tokens.value_or(0)),
      max_tokens_(options.max_tokens.value_or(256)),
      ngram_size_(options.no_repeat_ngram_size.value_or(0)) {
  std::ranges::sort(eos_ids_);
  eos_ids_.erase(std::unique(eos_ids_.begin(), eos_ids_.end()), eos_ids_.end());
  for (const auto& [name, value] : {std::pair{"max_tokens", max_tokens_},
                                    {"min_tokens", min_tokens_},
                                    {"no_repeat_ngram_size", ngram_size_}}) {
    if (value < 0) fail(ErrorKind::Value, "{} must be 0 or more, not {}", name, value);
  }
  if (constraints_.grammar) cursor_ = std::make_shared<GrammarCursor>(constraints_.grammar);
}

bool TokenRules::is_complete(std::span<const int64_t> ids) const {
  return cursor_ && cursor_->is_complete(ids.subspan(prompt_length_));
}

bool TokenRules::is_end(int64_t id) const { return std::ranges::binary_search(eos_ids_, id); }

bool TokenRules::must_end_after(std::span<const int64_t> ids) const {
  return !constraints_.forced_eos.empty() && std::ssize(ids) - prompt_length_ == max_tokens_ - 1;
}

FinishReason TokenRules::reason_at_end(std::span<const int64_t> ids) const {
  return must_end_after(ids) ? FinishReason::MaxTokens : FinishReason::EndOfText;
}

std::vector<int64_t> TokenRules::banned_after(std::span<const int64_t> ids) const {
  std::vector<int64_t> banned = constraints_.suppressed;
  const auto ban = [&](const std::vector<int64_t>& more) {
    banned.insert(banned.end(), more.begin(), more.end());
  };
  if (std::ssize(ids) == prompt_length_) ban(constraints_.suppressed_at_start);
  if (std::ssize(ids) - prompt_length_ < min_tokens_) ban(eos_ids_);
  for (int64_t first = 0; ngram_size_ > 0 && ngram_size_ <= std::ssize(ids) - first; ++first) {
    if (std::ranges::equal(ids.subspan(first, ngram_size_ - 1), ids.last(ngram_size_ - 1)))
      banned.push_back(ids[first + ngram_size_ - 1]);
  }
  return banned;
}

Tensor TokenRules::apply(const Tensor& scores, std::span<const int64_t> ids) const {
  std::vector<int64_t> forced;
  if (constraints_.forced_bos && ids.size() == 1) forced = {*constraints_.forced_bos};
  if (must_end_after(ids)) forced = constraints_.forced_eos;
  const std::vector<int64_t> banned = banned_after(ids);
  if (forced.empty() && banned.empty() && !constraints_.rule && !cursor_) return scores;

  constexpr float kNever = -std::numeric_limits<float>::infinity();
  Tensor result = scores.detach().to(Device::cpu(), DType::Float32).contiguous().clone();
  const std::span values(result.data_ptr<float>(), result.numel());
  const auto set = [&](const std::vector<int64_t>& tokens, float value) {
    for (const int64_t id : tokens) {
      if (id >= 0 && id < std::ssize(values)) values[id] = value;
    }
  };
  set(banned, kNever);
  if (!forced.empty()) std::ranges::fill(values, kNever);
  set(forced, 0);
  if (cursor_ && forced.empty()) cursor_->mask(values, ids.subspan(prompt_length_), eos_ids_);
  if (constraints_.rule) constraints_.rule(values, ids.subspan(prompt_length_));
  if (std::ranges::all_of(values, [](float value) { return value == kNever; }))
    fail(ErrorKind::Value, "the settings of generation forbid every token after {}", ids.size());
  return result;
}

}  // namespace wick::models
