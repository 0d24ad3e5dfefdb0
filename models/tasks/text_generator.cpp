#include <wick/models/text_generator.hpp>

#include <wick/from_values.hpp>
#include <wick/ops.hpp>

#include <limits>
#include <utility>

#include "base/fail.hpp"
#include "models/families/families.hpp"
#include "models/families/language_models.hpp"
#include "models/families/loading.hpp"
#include "models/hub/folder_writing.hpp"
#include "models/serving/conditioned_decoder.hpp"
#include "models/serving/generation_config.hpp"
#include "models/serving/scheduler.hpp"
#include "models/serving/schema/schema_cache.hpp"
#include "models/tasks/text_stream_state.hpp"
#include "models/tokenizer/post_processor.hpp"

namespace wick::models {
namespace {

using std::int64_t;

/// Gives a request that samples a generator of its own, so that its draws do not depend on when
/// other requests make theirs.
GenerateOptions with_own_generator(GenerateOptions options) {
  if (options.generator || options.temperature == 0) return options;
  const Tensor seed =
      randint(0, std::numeric_limits<int64_t>::max(), {}, {.device = Device::cpu()});
  options.generator = Generator(seed.item<int64_t>());
  return options;
}

}  // namespace

TextGenerator::TextGenerator(std::shared_ptr<CausalLM> model, const Tokenizer& tokenizer)
    : model_(std::move(model)),
      tokenizer_(tokenizer),
      config_(std::make_shared<detail::GenerationConfig>()),
      schemas_(std::make_shared<SchemaCache>(tokenizer)) {
  if (!model_) fail(ErrorKind::Value, "a text generator needs a model, and was given null");
  if (auto* built_in = dynamic_cast<TransformerLM*>(model_.get()))
    transformer_ = {model_, &built_in->transformer()};
  scheduler_ = detail::Scheduler::of(model_);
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
    : transformer_(std::make_shared<Transformer>(std::move(model))),
      tokenizer_(tokenizer),
      schemas_(std::make_shared<SchemaCache>(tokenizer)) {}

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

void TextGenerator::set_serving_options(const ServingOptions& options) {
  detail::check_serving_options(options);
  if (!scheduler_) {
    fail(ErrorKind::Value,
         "only a decoder of Wick's families is batched, so this model takes no serving options");
  }
  scheduler_->set_options(options);
}

ServingStatistics TextGenerator::serving_statistics() const {
  return scheduler_ ? scheduler_->statistics() : ServingStatistics();
}

void TextGenerator::clear_cache() const {
  if (scheduler_) scheduler_->clear();
}

TextStream TextGenerator::stream(std::string_view prompt, const GenerateOptions& options) const {
  // Text from a chat template already has the BOS token, and a second one would mislead the model.
  std::vector<int64_t> ids =
      post_processor_of(tokenizer_)
          .add_missing(tokenizer_.encode(prompt, {.add_special_tokens = false}).input_ids);
  if (const std::optional<int64_t> start = config_->bos_token_id; start && ids.empty())
    ids = {*start};
  return stream_ids(ids, options);
}

TextStream TextGenerator::stream_ids(std::span<const int64_t> prompt,
                                     const GenerateOptions& options) const {
  const auto state_after = [&](std::shared_ptr<const CausalLM> model,
                               std::span<const int64_t> start) {
    Constraints constraints = config_->constraints;
    if (options.json_schema) constraints.grammar = schemas_->compile(*options.json_schema);
    return std::make_unique<TextStream::State>(
        std::move(model), tokenizer_, start,
        with_own_generator(config_->with_defaults(options, std::ssize(start))),
        std::move(constraints));
  };
  if (model_) {
    auto state = state_after(model_, prompt);
    state->tokens.batch_with(scheduler_);
    return TextStream(std::move(state));
  }

  std::vector<int64_t> ids(prompt.begin(), prompt.end());
  const Network& network = Network::of(*transformer_);
  check_prompt(ids, network.spec().stack.max_length, network.words().size(0));
  auto decoder = std::make_shared<ConditionedDecoder>(
      network, tensor(ids, {.device = transformer_->device()}).unsqueeze(0));
  decoder->set_eos_token_ids(config_->eos_token_ids);
  const std::vector<int64_t> start{
      config_->decoder_start_token_id.value_or(network.spec().decoder_start_id.value_or(0))};
  auto state = state_after(decoder, start);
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
