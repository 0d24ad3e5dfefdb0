// `TransformerLM`, and the two of its kinds that have config structs.
#include "models/families/language_models.hpp"

#include <wick/file.hpp>

#include "base/fail.hpp"
#include "models/families/config_structs.hpp"
#include "models/families/families.hpp"
#include "models/families/loading.hpp"
#include "models/hub/folder_writing.hpp"
#include "models/hub/json_object.hpp"
#include "models/transformer/saving.hpp"

namespace wick::models {
namespace {

/// The longest published lists, of the tokens that Whisper suppresses, have about 100.
constexpr std::size_t kMostListedTokens = 1 << 16;

Transformer load_decoder_of(std::string_view model_type, std::string_view name,
                            const PretrainedOptions& options) {
  const ModelFolder folder(name, options.files);
  check_family(read_config(folder), model_type);
  return load_language_model(folder, options);
}

}  // namespace

std::vector<std::int64_t> token_ids(const Json& json) {
  if (json.is_number()) return {json.integer()};
  if (json.size() > kMostListedTokens)
    json.refuse(text("but it may list at most {}", kMostListedTokens));
  std::vector<std::int64_t> ids;
  for (const Json& id : json.items()) ids.push_back(id.integer());
  return ids;
}

std::vector<std::int64_t> eos_token_ids_of(const Transformer& model) {
  const Origin& origin = Network::of(model).origin;
  if (const auto file = origin.files.find("generation_config.json"); file != origin.files.end()) {
    const Json ids = Json::parse(file->second, file->first)["eos_token_id"];
    if (!ids.is_null()) return token_ids(ids);
  }
  for (const Json& config : {origin.config, origin.config["text_config"]}) {
    if (!config["eos_token_id"].is_null()) return token_ids(config["eos_token_id"]);
  }
  const std::optional<std::int64_t> usual = Network::of(model).spec().eos_id;
  return usual ? std::vector{*usual} : std::vector<std::int64_t>();
}

void write_language_model(const Transformer& model, const std::vector<std::int64_t>& eos_token_ids,
                          const std::filesystem::path& folder) {
  write_model_files(model, folder);
  if (eos_token_ids == eos_token_ids_of(model)) return;
  // A model with no such file has its other settings for generation in its config.
  const Origin& origin = Network::of(model).origin;
  const auto file = origin.files.find("generation_config.json");
  const bool has_file = file != origin.files.end();
  JsonObject config =
      json_members(Json::parse(has_file ? file->second : model.config(), "the config"));
  std::string list;
  for (const std::int64_t id : eos_token_ids) list += text("{}{}", list.empty() ? "" : ", ", id);
  config["eos_token_id"] = '[' + list + ']';
  write_file(folder / (has_file ? file->first : "config.json"), json_text(config, true));
}

Transformer load_language_model(const ModelFolder& folder, PretrainedOptions options) {
  check_head(read_config(folder), Head::LanguageModel, {}, "generate text");
  options.encoder_only = false;
  return load_transformer(folder, options, {.head = Head::LanguageModel});
}

std::unique_ptr<TransformerLM> as_causal_lm(Transformer model) {
  const Network& network = Network::of(model);
  const std::string_view family = family_of(network.origin.config).model_type;
  if (family == "gpt2") return std::make_unique<GPT2>(std::move(model));
  if (family == "llama" && rope_parameters(network.spec().stack.ropes[0]))
    return std::make_unique<Llama>(std::move(model));
  return std::make_unique<TransformerLM>(std::move(model));
}

std::unique_ptr<CausalLM> CausalLM::from_pretrained(std::string_view name,
                                                    const PretrainedOptions& options) {
  const ModelFolder folder(name, options.files);
  (void)family_of(read_config(folder), {FamilyKind::Decoder});
  return as_causal_lm(load_language_model(folder, options));
}

TransformerLM::TransformerLM(Transformer model) : model_(std::move(model)) {
  const Network& network = Network::of(model_);
  (void)family_of(network.origin.config, {FamilyKind::Decoder});
  if (!network.spec().stack.causal)
    fail(ErrorKind::Value, "this model's attention is bidirectional, so it cannot generate text");
  if (network.head() != Head::LanguageModel)
    fail(ErrorKind::Value, "a causal language model needs a language model head");
  set_eos_token_ids(eos_token_ids_of(model_));
  train(model_.training());
}

void TransformerLM::save_pretrained(const std::filesystem::path& folder) const {
  write_folder(folder, [&](const std::filesystem::path& staging) {
    write_language_model(model_, eos_token_ids(), staging);
  });
}

std::int64_t TransformerLM::context_length() const {
  return Network::of(model_).spec().stack.max_length;
}
std::int64_t TransformerLM::vocab_size() const { return Network::of(model_).words().size(0); }

std::optional<std::int64_t> TransformerLM::rescaled_after() const {
  for (const RopeSpec& rope : Network::of(model_).spec().stack.ropes) {
    // As in transformers, dynamic scaling takes the whole prompt at once, and then keeps its cache.
    if (rope.scaling == RopeScaling::Dynamic) return 0;
    if (depends_on_length(rope)) return rope.original_length;
  }
  return {};
}

Tensor TransformerLM::logits(const Tensor& input_ids, const CausalLMInputs& inputs) const {
  return Network::of(model_).logits(input_ids, {.attention_mask = inputs.attention_mask,
                                                .position_ids = inputs.position_ids,
                                                .cache = inputs.cache,
                                                .logits_to_keep = inputs.logits_to_keep});
}

GPT2::GPT2(Transformer model)
    : TransformerLM(std::move(model)), config_(gpt2_config(transformer())) {}
GPT2::GPT2(const GPT2Config& config, const DrawOptions& options)
    : GPT2(build_transformer(to_json(config), {.generator = options.generator})) {}

GPT2 GPT2::from_pretrained(std::string_view name, const PretrainedOptions& options) {
  return GPT2(load_decoder_of("gpt2", name, options));
}

Llama::Llama(Transformer model)
    : TransformerLM(std::move(model)), config_(llama_config(transformer())) {}
Llama::Llama(const LlamaConfig& config, const DrawOptions& options)
    : Llama(build_transformer(to_json(config), {.generator = options.generator})) {}

Llama Llama::from_pretrained(std::string_view name, const PretrainedOptions& options) {
  return Llama(load_decoder_of("llama", name, options));
}

}  // namespace wick::models
