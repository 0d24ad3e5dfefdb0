#include "models/serving/token_stream.hpp"

#include <wick/ops.hpp>

#include <cmath>

#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "models/serving/next_logits.hpp"
#include "models/serving/scheduler.hpp"

namespace wick::models {
namespace {

using std::int64_t;

/// Each beam has a KV cache, and published configs ask for about 5.
constexpr int64_t kMostBeams = 256;

}  // namespace

TokenStream::TokenStream(const CausalLM& model, std::span<const int64_t> prompt,
                         const GenerateOptions& options, Constraints constraints,
                         KeyValueCache cache)
    : model_(model),
      request_(
          std::make_shared<Request>(Continuation(model, prompt, options, std::move(constraints)))),
      search_{options.num_beams.value_or(1), options.length_penalty.value_or(1)},
      cache_(std::move(cache)) {
  if (search_.beams < 1 || search_.beams > kMostBeams)
    fail(ErrorKind::Value, "num_beams must be from 1 to {}, not {}", kMostBeams, search_.beams);
  if (!std::isfinite(search_.length_penalty))
    fail(ErrorKind::Value, "length_penalty cannot be {}", search_.length_penalty);
  if (search_.beams == 1) return;
  if (!request_->text.sampler().is_greedy())
    fail(ErrorKind::Value, "beam search cannot sample: set num_beams to 1, or temperature to 0");
  if (options.logprobs || options.json_schema) {
    fail(ErrorKind::Value, "beam search cannot be combined with {}: set num_beams to 1",
         options.logprobs ? "logprobs" : "json_schema");
  }
}

TokenStream::~TokenStream() {
  if (scheduler_) scheduler_->close(*request_);
}

void TokenStream::batch_with(std::shared_ptr<detail::Scheduler> scheduler) {
  if (!scheduler || search_.beams > 1) return;
  scheduler->check_fits(request_->text.prompt_length());
  scheduler_ = std::move(scheduler);
}

std::optional<Choice> TokenStream::next_batched() {
  std::optional<Choice> choice = scheduler_->take(request_);
  if (new_ids_.empty()) cached_tokens_ = scheduler_->cached_tokens(*request_);
  if (!choice) scheduler_.reset();
  return choice;
}

std::optional<Choice> TokenStream::next_searched() {
  Continuation& text = request_->text;
  if (!found_) found_ = beam_search(model_, text.ids(), search_, text.rules(), text.sampler());
  if (text.length() >= std::ssize(found_->ids)) {
    text.finish(found_->reason);
    return {};
  }
  text.append(found_->ids[text.length()]);
  return Choice{text.ids().back()};
}

std::optional<Choice> TokenStream::next_alone() {
  Continuation& text = request_->text;
  if (text.is_finished()) return {};
  if (search_.beams > 1) return next_searched();
  const Tensor logits = next_logits(model_, text.ids(), 1, cache_).flatten();
  check_cancellation();
  return text.choose(logits);
}

std::optional<int64_t> TokenStream::next() {
  if (finish_reason_ != FinishReason::None) return {};
  std::optional<Choice> choice = scheduler_ ? next_batched() : std::nullopt;
  if (!choice) choice = next_alone();
  if (!choice) {
    finish_reason_ = request_->text.finish_reason();
    cache_ = {};
    return {};
  }
  if (choice->log_probs) log_probs_.push_back(std::move(*choice->log_probs));
  return new_ids_.emplace_back(choice->id);
}

std::vector<int64_t> TokenStream::all() {
  while (next()) {
  }
  return new_ids_;
}

void TokenStream::stop() {
  if (scheduler_) scheduler_->close(*request_);
  scheduler_.reset();
  cache_ = {};
  finish_reason_ = FinishReason::Stop;
}

std::vector<int64_t> generate(const CausalLM& model, std::span<const int64_t> prompt,
                              const GenerateOptions& options) {
  for (const auto& [name, given] : {std::pair{"stop", options.stop && !options.stop->empty()},
                                    {"logprobs", options.logprobs.has_value()},
                                    {"json_schema", options.json_schema.has_value()}}) {
    if (given) fail(ErrorKind::Value, "{} needs a TextGenerator: generate gives only ids", name);
  }
  return TokenStream(model, prompt, options).all();
}

}  // namespace wick::models
