#include "models/text/token_stream.hpp"

#include <wick/from_values.hpp>

#include <algorithm>

#include "base/fail.hpp"

namespace wick::models {

using std::int64_t;

TokenStream::TokenStream(const CausalLM& model, std::span<const int64_t> prompt,
                         const GenerateOptions& options)
    : model_(model),
      sampler_(options),
      max_tokens_(options.max_tokens.value_or(256)),
      eos_ids_(options.eos_token_ids.value_or(model.eos_token_ids())),
      ids_(prompt.begin(), prompt.end()),
      prompt_length_(std::ssize(prompt)) {
  if (max_tokens_ < 0) fail(ErrorKind::Value, "max_tokens must be 0 or more, not {}", max_tokens_);
  if (prompt.empty()) fail(ErrorKind::Value, "the prompt is empty: it needs at least one token");
  if (prompt_length_ > model.context_length()) {
    fail(ErrorKind::Value, "the prompt has {} tokens, but the model's context holds only {}",
         prompt_length_, model.context_length());
  }
  for (const int64_t id : prompt) {
    if (id < 0 || id >= model.vocab_size()) {
      fail(ErrorKind::Index, "the prompt has the id {}, but the model has only {} tokens", id,
           model.vocab_size());
    }
  }
}

FinishReason TokenStream::limit_reached() const {
  if (std::ssize(ids_) - prompt_length_ == max_tokens_) return FinishReason::MaxTokens;
  return std::ssize(ids_) > model_.context_length() ? FinishReason::ContextFull
                                                    : FinishReason::None;
}

Tensor TokenStream::next_logits() {
  // A long prompt is prefilled in chunks, which bounds the memory of its activations.
  constexpr int64_t kPrefillChunk = 2048;
  // If an error came between the last forward and the sampling, the last token must run again.
  if (cache_.length() == std::ssize(ids_)) cache_.crop(cache_.length() - 1);
  Tensor logits;
  while (cache_.length() < std::ssize(ids_)) {
    const int64_t count = std::min(kPrefillChunk, std::ssize(ids_) - cache_.length());
    const Tensor fresh =
        tensor(std::span(ids_).subspan(cache_.length(), count), {.device = model_.device()});
    logits = model_(fresh.unsqueeze(0), {.cache = &cache_, .logits_to_keep = 1});
  }
  return logits.flatten();
}

std::optional<int64_t> TokenStream::next() {
  if (finish_reason_ == FinishReason::None) finish_reason_ = limit_reached();
  if (finish_reason_ == FinishReason::None) {
    const int64_t id = sampler_.choose(next_logits(), ids_);
    if (std::ranges::count(eos_ids_, id) == 0) return ids_.emplace_back(id);
    finish_reason_ = FinishReason::EndOfText;
  }
  cache_ = {};
  return {};
}

std::vector<int64_t> generate(const CausalLM& model, std::span<const int64_t> prompt,
                              const GenerateOptions& options) {
  TokenStream tokens(model, prompt, options);
  while (tokens.next()) {
  }
  return tokens.new_ids();
}

}  // namespace wick::models
