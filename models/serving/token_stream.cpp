#include "models/serving/token_stream.hpp"

#include <wick/ops.hpp>

#include <cmath>

#include "base/fail.hpp"
#include "models/serving/next_logits.hpp"

namespace wick::models {
namespace {

using std::int64_t;

/// Each beam has a KV cache, and published configs ask for about 5.
constexpr int64_t kMostBeams = 256;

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

TokenStream::TokenStream(const CausalLM& model, std::span<const int64_t> prompt,
                         const GenerateOptions& options, Constraints constraints,
                         KeyValueCache cache)
    : model_(model),
      sampler_(options),
      rules_(with_end_tokens(options, model), std::move(constraints), std::ssize(prompt)),
      search_{options.num_beams.value_or(1), options.length_penalty.value_or(1)},
      ids_(prompt.begin(), prompt.end()),
      prompt_length_(std::ssize(prompt)),
      cache_(std::move(cache)) {
  check_prompt(prompt, model.context_length(), model.vocab_size());
  if (search_.beams < 1 || search_.beams > kMostBeams)
    fail(ErrorKind::Value, "num_beams must be from 1 to {}, not {}", kMostBeams, search_.beams);
  if (!std::isfinite(search_.length_penalty))
    fail(ErrorKind::Value, "length_penalty cannot be {}", search_.length_penalty);
  if (search_.beams > 1 && !sampler_.is_greedy())
    fail(ErrorKind::Value, "beam search cannot sample: set num_beams to 1, or temperature to 0");
}

FinishReason TokenStream::limit_reached() const {
  if (std::ssize(ids_) - prompt_length_ == rules_.max_tokens()) return FinishReason::MaxTokens;
  return std::ssize(ids_) > model_.context_length() ? FinishReason::ContextFull
                                                    : FinishReason::None;
}

std::optional<int64_t> TokenStream::next_sampled() {
  const Tensor logits = next_logits(model_, ids_, 1, cache_).flatten();
  const int64_t id = sampler_.choose(rules_.apply(logits, ids_), ids_);
  if (!rules_.is_end(id)) return id;
  finish_reason_ = rules_.reason_at_end(ids_);
  return {};
}

std::optional<int64_t> TokenStream::next_searched() {
  if (!found_) found_ = beam_search(model_, ids_, search_, rules_, sampler_);
  if (ids_.size() < found_->ids.size()) return found_->ids[ids_.size()];
  finish_reason_ = found_->reason;
  return {};
}

std::optional<int64_t> TokenStream::next() {
  if (finish_reason_ == FinishReason::None) finish_reason_ = limit_reached();
  if (finish_reason_ == FinishReason::None) {
    if (const std::optional<int64_t> id = search_.beams > 1 ? next_searched() : next_sampled())
      return ids_.emplace_back(*id);
  }
  cache_ = {};
  return {};
}

std::vector<int64_t> TokenStream::all() {
  while (next()) {
  }
  return new_ids();
}

std::vector<int64_t> generate(const CausalLM& model, std::span<const int64_t> prompt,
                              const GenerateOptions& options) {
  return TokenStream(model, prompt, options).all();
}

}  // namespace wick::models
