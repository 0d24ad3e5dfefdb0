#include "models/serving/generation_config.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "models/families/language_models.hpp"

namespace wick::detail {
namespace {

using models::Json;
using std::int64_t;

/// Refuses the decoding strategies and logits processors that Wick lacks, unless their keys have
/// the value that turns them off.
void refuse_other_searches(const Json& json) {
  for (const char* key : {"num_beam_groups", "num_return_sequences", "typical_p",
                          "encoder_repetition_penalty", "guidance_scale"})
    json[key].allow_only({"1"});
  for (const char* key : {"epsilon_cutoff", "eta_cutoff", "encoder_no_repeat_ngram_size",
                          "penalty_alpha", "diversity_penalty"})
    json[key].allow_only({"0"});
  for (const char* key : {"bad_words_ids", "force_words_ids", "constraints"})
    json[key].allow_only({"[]"});
  for (const char* key : {"max_time", "top_h", "exponential_decay_length_penalty", "sequence_bias",
                          "dola_layers", "watermarking_config"})
    json[key].allow_only({});
  if (json["num_beams"].integer(1) > 1) {
    for (const char* key : {"do_sample", "renormalize_logits"}) json[key].allow_only({"false"});
  }
  for (const char* key : {"token_healing", "remove_invalid_values"})
    json[key].allow_only({"false"});
  const Json cache = json["cache_implementation"];
  if (cache.string("") == "quantized") cache.refuse("which Wick does not support");
}

std::optional<int64_t> integer_of(const Json& json) {
  return json.is_null() ? std::optional<int64_t>() : json.integer();
}

std::optional<double> number_of(const Json& json) {
  return json.is_null() ? std::optional<double>() : json.number();
}

/// transformers takes one string as well as a list.
std::vector<std::string> strings_of(const Json& json) {
  if (json.is_string()) return {json.string()};
  std::vector<std::string> strings;
  for (const Json& item : json.items()) strings.push_back(item.string());
  return strings;
}

models::Constraints read_constraints(const Json& json) {
  const Json stopping = json["early_stopping"];
  stopping.allow_only({"true", "false", R"("never")"});
  models::Constraints constraints{
      .forced_bos = integer_of(json["forced_bos_token_id"]),
      .forced_eos = models::token_ids(json["forced_eos_token_id"]),
      .suppressed = models::token_ids(json["suppress_tokens"]),
      .suppressed_at_start = models::token_ids(json["begin_suppress_tokens"])};
  if (stopping.is_string()) {
    constraints.stopping = models::BeamStopping::Impossible;
  } else if (stopping.boolean(false)) {
    constraints.stopping = models::BeamStopping::Early;
  }
  return constraints;
}

}  // namespace

Json GenerationConfig::file(const models::ModelFolder& folder) {
  return folder.json(folder.has("generation_config.json") ? "generation_config.json"
                                                          : "config.json");
}

GenerationConfig GenerationConfig::read(const models::ModelFolder& folder) {
  const Json model = folder.json("config.json");
  const Json json = file(folder);
  const auto token = [&](const char* key) {
    return integer_of(json[key].is_null() ? model[key] : json[key]);
  };
  refuse_other_searches(json);
  GenerationConfig config{
      .defaults = {.max_tokens = integer_of(json["max_new_tokens"]),
                   .temperature = number_of(json["temperature"]),
                   .top_k = integer_of(json["top_k"]),
                   .top_p = number_of(json["top_p"]),
                   .repetition_penalty = number_of(json["repetition_penalty"]),
                   .num_beams = integer_of(json["num_beams"]),
                   .length_penalty = number_of(json["length_penalty"]),
                   .min_tokens = integer_of(json["min_new_tokens"]),
                   .no_repeat_ngram_size = integer_of(json["no_repeat_ngram_size"])},
      .constraints = read_constraints(json),
      .do_sample = json["do_sample"].boolean(false),
      .min_length = std::max<int64_t>(json["min_length"].integer(0), 0),
      .max_length = integer_of(json["max_length"]),
      .bos_token_id = token("bos_token_id"),
      .decoder_start_token_id = token("decoder_start_token_id")};
  config.defaults.min_p = number_of(json["min_p"]);
  config.defaults.stop = strings_of(json["stop_strings"]);
  // Some versions of transformers wrote their default of 20 into every file, so it is ignored.
  if (config.max_length == 20) config.max_length.reset();
  return config;
}

models::GenerateOptions GenerationConfig::with_defaults(models::GenerateOptions options,
                                                        int64_t prompt_length) const {
  // The caller's choice of beam search or of sampling overrides the model's choice of the other.
  const bool samples = (do_sample && options.num_beams.value_or(1) == 1) || options.top_k ||
                       options.top_p || options.min_p;
  if (!options.temperature) options.temperature = samples ? defaults.temperature.value_or(1) : 0;
  if (!options.top_k) options.top_k = defaults.top_k;
  if (!options.top_p) options.top_p = defaults.top_p;
  if (!options.min_p) options.min_p = defaults.min_p;
  if (!options.stop) options.stop = defaults.stop;
  if (!options.repetition_penalty) options.repetition_penalty = defaults.repetition_penalty;
  if (!options.num_beams && options.temperature == 0) options.num_beams = defaults.num_beams;
  if (!options.length_penalty) options.length_penalty = defaults.length_penalty;
  if (!options.no_repeat_ngram_size) options.no_repeat_ngram_size = defaults.no_repeat_ngram_size;
  if (!options.min_tokens)
    options.min_tokens =
        defaults.min_tokens.value_or(std::max<int64_t>(min_length - prompt_length, 0));
  if (!options.max_tokens) options.max_tokens = defaults.max_tokens;
  if (options.max_tokens || !max_length) return options;
  if (prompt_length >= *max_length) {
    fail(ErrorKind::Value,
         "the prompt has {} tokens, and the model's max_length is {}: set max_tokens to go past it",
         prompt_length, *max_length);
  }
  options.max_tokens = *max_length - prompt_length;
  return options;
}

}  // namespace wick::detail
