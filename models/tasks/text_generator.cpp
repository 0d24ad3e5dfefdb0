#include <wick/models/text_generator.hpp>

#include <wick/from_values.hpp>

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "models/families/families.hpp"
#include "models/families/language_models.hpp"
#include "models/families/loading.hpp"
#include "models/hub/folder_writing.hpp"
#include "models/serving/conditioned_decoder.hpp"
#include "models/serving/generation_config.hpp"
#include "models/serving/token_stream.hpp"
#include "models/tokenizer/post_processor.hpp"

namespace wick::models {

using std::int64_t;

struct TextStream::State {
  /// `prompt` is what the generated tokens follow, which for an encoder-decoder is its start token.
  State(std::shared_ptr<const CausalLM> shared, const Tokenizer& tokenizer,
        const std::vector<int64_t>& prompt, const GenerateOptions& options,
        const detail::GenerationConfig& config)
      : model(std::move(shared)),
        tokens(*model, prompt, config.with_defaults(options, std::ssize(prompt)),
               config.constraints),
        decoder(tokenizer),
        prompt_ids(prompt) {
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

  /// The encoder-decoder that `model` refers to, if it is one.
  std::shared_ptr<const Transformer> owner;
  std::shared_ptr<const CausalLM> model;
  TokenStream tokens;
  DecodeStream decoder;
  std::vector<int64_t> prompt_ids;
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
std::vector<int64_t> TextStream::prompt_ids() const { return state_->prompt_ids; }
std::vector<int64_t> TextStream::ids() const { return state_->tokens.new_ids(); }

TextGenerator::TextGenerator(std::shared_ptr<CausalLM> model, const Tokenizer& tokenizer)
    : model_(std::move(model)),
      tokenizer_(tokenizer),
      config_(std::make_shared<detail::GenerationConfig>()) {
  if (!model_) fail(ErrorKind::Value, "a text generator needs a model, and was given null");
  if (auto* built_in = dynamic_cast<TransformerLM*>(model_.get()))
    transformer_ = {model_, &built_in->transformer()};
}

TextGenerator TextGenerator::from_pretrained(std::string_view name,
                                             const PretrainedOptions& options) {
  // The small files are checked first, so that an error in one comes before the weights are read.
  const ModelFolder folder(name, options.files);
  const Json json = read_config(folder);
  const FamilyKind kind = family_of(json, {FamilyKind::Decoder, FamilyKind::EncoderDecoder}).kind;
  detail::GenerationConfig::file(folder)["forced_decoder_ids"].allow_only({"[]"});
  auto config = std::make_shared<detail::GenerationConfig>(detail::GenerationConfig::read(folder));
  const Tokenizer tokenizer = Tokenizer::from_pretrained(name, {options.files});
  Transformer model = load_language_model(folder, options);
  config->eos_token_ids = eos_token_ids_of(model);
  TextGenerator generator = kind == FamilyKind::Decoder
                                ? TextGenerator(as_causal_lm(std::move(model)), tokenizer)
                                : TextGenerator(std::move(model), tokenizer);
  generator.config_ = std::move(config);
  return generator;
}

TextGenerator::TextGenerator(Transformer model, const Tokenizer& tokenizer)
    : transformer_(std::make_shared<Transformer>(std::move(model))), tokenizer_(tokenizer) {}

const std::shared_ptr<CausalLM>& TextGenerator::decoder() const {
  if (!model_)
    fail(ErrorKind::Value, "an encoder-decoder is no causal language model: use transformer()");
  return model_;
}

const std::shared_ptr<Transformer>& TextGenerator::network() const {
  if (!transformer_) fail(ErrorKind::Value, "this generator's model is of none of Wick's families");
  return transformer_;
}

void TextGenerator::save_pretrained(const std::filesystem::path& folder) const {
  write_folder(folder, [&](const std::filesystem::path& staging) {
    const Transformer& network = transformer();
    write_language_model(network, model_ ? model_->eos_token_ids() : config_->eos_token_ids,
                         staging);
    tokenizer_.save_pretrained(staging);
  });
}

TextStream TextGenerator::stream(std::string_view prompt, const GenerateOptions& options) const {
  // Text from a chat template already has the BOS token, and a second one would mislead the model.
  std::vector<int64_t> ids =
      post_processor_of(tokenizer_)
          .add_missing(tokenizer_.encode(prompt, {.add_special_tokens = false}).input_ids);
  if (const std::optional<int64_t> start = config_->bos_token_id; start && ids.empty())
    ids = {*start};
  if (model_)
    return TextStream(
        std::make_unique<TextStream::State>(model_, tokenizer_, ids, options, *config_));

  const Network& network = Network::of(*transformer_);
  check_prompt(ids, network.spec().stack.max_length, network.words().size(0));
  auto decoder = std::make_shared<ConditionedDecoder>(
      network, tensor(ids, {.device = transformer_->device()}).unsqueeze(0));
  decoder->set_eos_token_ids(config_->eos_token_ids);
  const std::vector<int64_t> start{
      config_->decoder_start_token_id.value_or(network.spec().decoder_start_id.value_or(0))};
  auto state = std::make_unique<TextStream::State>(decoder, tokenizer_, start, options, *config_);
  state->owner = transformer_;
  state->prompt_ids = std::move(ids);
  return TextStream(std::move(state));
}

std::string TextGenerator::generate(std::string_view prompt, const GenerateOptions& options) const {
  std::string whole;
  TextStream pieces = stream(prompt, options);
  while (const std::optional<std::string> piece = pieces.next()) whole += *piece;
  return whole;
}

}  // namespace wick::models
