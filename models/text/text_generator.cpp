#include <wick/models/text_generator.hpp>

#include <algorithm>
#include <utility>

#include "models/text/configs.hpp"
#include "models/text/generation_config.hpp"
#include "models/text/token_stream.hpp"
#include "models/tokenizer/post_processor.hpp"

namespace wick::models {

using std::int64_t;

struct TextStream::State {
  State(std::shared_ptr<const CausalLM> shared, const Tokenizer& tokenizer,
        const std::vector<int64_t>& prompt, const GenerateOptions& options)
      : model(std::move(shared)), tokens(*model, prompt, options), decoder(tokenizer) {
    std::size_t decoded = 0;
    for (const int64_t id : prompt) decoded += decoder.step(id).size();
    held_back = tokenizer.decode(prompt).erase(0, decoded);
  }

  /// Removes from the start of `piece` any text that still belongs to the prompt.
  std::string without_prompt(std::string piece) {
    const auto shared = std::ranges::mismatch(piece, held_back).in1 - piece.begin();
    if (!piece.empty())
      held_back.erase(0, shared == std::ssize(piece) ? shared : std::string::npos);
    return piece.erase(0, shared);
  }

  std::shared_ptr<const CausalLM> model;
  TokenStream tokens;
  DecodeStream decoder;
  /// The end of the prompt, which the decoder holds back in case more bytes of a character follow.
  std::string held_back;
};

TextStream::TextStream(std::unique_ptr<State> state) : state_(std::move(state)) {}
TextStream::TextStream(TextStream&&) noexcept = default;
TextStream& TextStream::operator=(TextStream&&) noexcept = default;
TextStream::~TextStream() = default;

std::optional<std::string> TextStream::next() {
  while (const std::optional<int64_t> id = state_->tokens.next()) {
    if (std::string piece = state_->without_prompt(state_->decoder.step(*id)); !piece.empty())
      return piece;
  }
  if (std::string rest = state_->without_prompt(state_->decoder.finish()); !rest.empty())
    return rest;
  return {};
}

FinishReason TextStream::finish_reason() const { return state_->tokens.finish_reason(); }
std::vector<int64_t> TextStream::prompt_ids() const { return state_->tokens.prompt_ids(); }
std::vector<int64_t> TextStream::ids() const { return state_->tokens.new_ids(); }

TextGenerator::TextGenerator(std::shared_ptr<CausalLM> model, const Tokenizer& tokenizer,
                             detail::GenerationConfig config)
    : model_(std::move(model)),
      tokenizer_(tokenizer),
      config_(std::make_shared<detail::GenerationConfig>(std::move(config))) {}

TextGenerator TextGenerator::from_pretrained(std::string_view name,
                                             const PretrainedOptions& options) {
  // The small files are checked first, so that an error in one comes before the weights are read.
  const ModelFolder folder(name, options.files);
  (void)describes_gpt2(folder.json("config.json"));
  detail::GenerationConfig config = detail::GenerationConfig::read(folder);
  // If the file is missing, this error's download command includes the weights, unlike the
  // tokenizer's.
  (void)folder.path("tokenizer.json");
  const Tokenizer tokenizer = Tokenizer::from_pretrained(name, {options.files});
  return {CausalLM::from_pretrained(name, options), tokenizer, std::move(config)};
}

TextStream TextGenerator::stream(std::string_view prompt, const GenerateOptions& options) const {
  // Text from a chat template already has the BOS token, and a second one would mislead the model.
  std::vector<int64_t> ids =
      post_processor_of(tokenizer_)
          .add_missing(tokenizer_.encode(prompt, {.add_special_tokens = false}).input_ids);
  if (const std::optional<int64_t> start = config_->bos_token_id; start && ids.empty())
    ids = {*start};
  return TextStream(std::make_unique<TextStream::State>(
      model_, tokenizer_, ids, config_->with_defaults(options, std::ssize(ids))));
}

std::string TextGenerator::generate(std::string_view prompt, const GenerateOptions& options) const {
  std::string whole;
  TextStream pieces = stream(prompt, options);
  while (const std::optional<std::string> piece = pieces.next()) whole += *piece;
  return whole;
}

}  // namespace wick::models
