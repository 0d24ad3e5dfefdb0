#include "models/serving/continuation.hpp"

#include <utility>

#include "base/fail.hpp"
#include "base/thread_state.hpp"

namespace wick::models {
namespace {

using std::int64_t;

GenerateOptions with_end_tokens(GenerateOptions options, const CausalLM& model) {
  if (!options.eos_token_ids) options.eos_token_ids = model.eos_token_ids();
  return options;
}

}  // namespace

void check_prompt(std::span<const int64_t> prompt, int64_t context_length, int64_t vocab_size) {
  if (prompt.empty()) fail(ErrorKind::Value, "the prompt is empty: it needs at least one token");
  if (std::ssize(prompt) > context_length) {
    fail(ErrorKind::Value, "the prompt has {} tokens, but the model's context holds only {}",
         prompt.size(), context_length);
  }
  for (const int64_t id : prompt) {
    if (id < 0 || id >= vocab_size)
      fail(ErrorKind::Index, "the prompt has the id {}, but the model has only {} tokens", id,
           vocab_size);
  }
}

Continuation::Continuation(const CausalLM& model, std::span<const int64_t> prompt,
                           const GenerateOptions& options, Constraints constraints)
    : sampler_(options, std::ssize(prompt)),
      rules_(with_end_tokens(options, model), std::move(constraints), std::ssize(prompt)),
      alternatives_(options.logprobs),
      ids_(prompt.begin(), prompt.end()),
      prompt_length_(std::ssize(prompt)),
      context_length_(model.context_length()) {
  check_prompt(prompt, context_length_, model.vocab_size());
  if (alternatives_.value_or(0) < 0)
    fail(ErrorKind::Value, "logprobs must be 0 or more, not {}", *alternatives_);
  finish_reason_ = limit_reached();
}

FinishReason Continuation::limit_reached() const {
  if (rules_.is_complete(ids_)) return FinishReason::EndOfText;
  if (length() - prompt_length_ == rules_.max_tokens()) return FinishReason::MaxTokens;
  return length() > context_length_ ? FinishReason::ContextFull : FinishReason::None;
}

std::optional<Choice> Continuation::choose(const Tensor& logits) {
  const Tensor allowed = rules_.apply(logits, ids_);
  // A draw that was cancelled and repeated would change a seeded text.
  const Uninterrupted uninterrupted;
  Choice choice{sampler_.choose(allowed, ids_)};
  if (rules_.is_end(choice.id)) {
    finish_reason_ = rules_.reason_at_end(ids_);
    return {};
  }
  if (alternatives_) choice.log_probs = log_probs_of(logits, choice.id, *alternatives_);
  append(choice.id);
  return choice;
}

void Continuation::append(int64_t id) {
  ids_.push_back(id);
  try {
    finish_reason_ = limit_reached();
  } catch (...) {
    ids_.pop_back();
    throw;
  }
}

}  // namespace wick::models
