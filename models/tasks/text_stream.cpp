#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "models/serving/token_bytes.hpp"
#include "models/tasks/text_stream_state.hpp"

namespace wick::models {
namespace {

using std::int64_t;

DecodeOptions decoding_for(const GenerateOptions& options) {
  return {.skip_special_tokens = options.skip_special_tokens.value_or(true)};
}

}  // namespace

TextStream::State::State(std::shared_ptr<const CausalLM> shared, const Tokenizer& tokenizer,
                         std::span<const int64_t> prompt, const GenerateOptions& options,
                         Constraints constraints)
    : model(std::move(shared)),
      tokenizer(tokenizer),
      tokens(*model, prompt, options, std::move(constraints)),
      decoder(tokenizer, decoding_for(options)),
      stops(options.stop.value_or(std::vector<std::string>())),
      prompt_ids(prompt.begin(), prompt.end()) {
  std::size_t decoded = 0;
  for (const int64_t id : prompt) decoded += decoder.step(id).size();
  held_back = tokenizer.decode(prompt, decoding_for(options)).erase(0, decoded);
}

std::string TextStream::State::shown(std::string piece) {
  const auto shared = std::ranges::mismatch(piece, held_back).in1 - piece.begin();
  if (!piece.empty()) held_back.erase(0, shared == std::ssize(piece) ? shared : std::string::npos);
  piece = stops.step(piece.erase(0, shared));
  if (stops.found()) tokens.stop();
  return piece;
}

TextStream::TextStream(std::unique_ptr<State> state) : state_(std::move(state)) {}
TextStream::TextStream(TextStream&&) noexcept = default;
TextStream& TextStream::operator=(TextStream&&) noexcept = default;
TextStream::~TextStream() = default;

std::optional<std::string> TextStream::next() {
  while (const std::optional<int64_t> id = state_->tokens.next()) {
    if (state_->is_hidden && state_->is_hidden(*id)) continue;
    if (std::string piece = state_->shown(state_->decoder.step(*id)); !piece.empty()) return piece;
  }
  std::string rest = state_->shown(state_->decoder.finish());
  rest += state_->stops.finish();
  if (rest.empty()) return {};
  return rest;
}

FinishReason TextStream::finish_reason() const { return state_->tokens.finish_reason(); }
std::vector<int64_t> TextStream::prompt_ids() const { return state_->prompt_ids; }
std::vector<int64_t> TextStream::ids() const { return state_->tokens.new_ids(); }

TokenCounts TextStream::counts() const {
  return {.prompt = std::ssize(state_->prompt_ids),
          .cached = state_->tokens.cached_tokens(),
          .generated = std::ssize(state_->tokens.new_ids())};
}

std::vector<GeneratedToken> TextStream::logprobs(int64_t first) const {
  if (first < 0) fail(ErrorKind::Index, "the first token must be 0 or more, not {}", first);
  const auto described = [&](int64_t id, double logprob) {
    return TokenLogprob{id, token_bytes(state_->tokenizer, id), logprob};
  };
  const std::vector<StepLogProbs>& steps = state_->tokens.log_probs();
  std::vector<GeneratedToken> tokens;
  for (int64_t i = first; i < std::ssize(steps); ++i) {
    const StepLogProbs& step = steps[i];
    GeneratedToken& token = tokens.emplace_back();
    token.token = described(state_->tokens.new_ids()[i], step.chosen);
    for (std::size_t rank = 0; rank < step.top.size(); ++rank)
      token.alternatives.push_back(described(step.top_ids[rank], step.top[rank]));
  }
  return tokens;
}

}  // namespace wick::models
