#include "models/text/generation_config.hpp"

#include "base/fail.hpp"

namespace wick::detail {
namespace {

using models::Json;
using std::int64_t;

/// Refuses the decoding strategies and logits processors that Wick lacks, unless their keys have
/// the value that turns them off. Keys that matter only to beam search need no check.
void refuse_other_searches(const Json& json) {
  for (const char* key : {"num_beams", "num_beam_groups", "num_return_sequences", "typical_p",
                          "encoder_repetition_penalty", "guidance_scale"})
    json[key].allow_only({"1"});
  for (const char* key : {"min_length", "min_new_tokens", "min_p", "epsilon_cutoff", "eta_cutoff",
                          "no_repeat_ngram_size", "encoder_no_repeat_ngram_size", "penalty_alpha"})
    json[key].allow_only({"0"});
  for (const char* key : {"bad_words_ids", "force_words_ids", "constraints", "suppress_tokens",
                          "begin_suppress_tokens", "stop_strings", "forced_decoder_ids"})
    json[key].allow_only({"[]"});
  for (const char* key :
       {"max_time", "top_h", "forced_bos_token_id", "forced_eos_token_id",
        "exponential_decay_length_penalty", "sequence_bias", "dola_layers", "watermarking_config"})
    json[key].allow_only({});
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

}  // namespace

std::vector<int64_t> read_eos_token_ids(const Json& config) {
  const Json json = config["eos_token_id"];
  if (json.is_number()) return {json.integer()};
  std::vector<int64_t> ids;
  for (const Json& id : json.items()) ids.push_back(id.integer());
  return ids;
}

std::vector<int64_t> read_eos_token_ids(const models::ModelFolder& folder) {
  const Json json = folder.optional_json("generation_config.json");
  return read_eos_token_ids(json["eos_token_id"].is_null() ? folder.json("config.json") : json);
}

GenerationConfig GenerationConfig::read(const models::ModelFolder& folder) {
  const Json model = folder.json("config.json");
  const Json json =
      folder.has("generation_config.json") ? folder.json("generation_config.json") : model;
  const Json start = json["bos_token_id"].is_null() ? model["bos_token_id"] : json["bos_token_id"];
  refuse_other_searches(json);
  GenerationConfig config{.defaults = {.max_tokens = integer_of(json["max_new_tokens"]),
                                       .temperature = number_of(json["temperature"]),
                                       .top_k = integer_of(json["top_k"]),
                                       .top_p = number_of(json["top_p"]),
                                       .repetition_penalty = number_of(json["repetition_penalty"])},
                          .do_sample = json["do_sample"].boolean(false),
                          .max_length = integer_of(json["max_length"]),
                          .bos_token_id = integer_of(start)};
  // Some versions of transformers wrote their default of 20 into every file, so it is ignored.
  if (config.max_length == 20) config.max_length.reset();
  return config;
}

models::GenerateOptions GenerationConfig::with_defaults(models::GenerateOptions options,
                                                        int64_t prompt_length) const {
  const bool samples = do_sample || options.top_k || options.top_p;
  if (!options.temperature) options.temperature = samples ? defaults.temperature.value_or(1) : 0;
  if (!options.top_k) options.top_k = defaults.top_k;
  if (!options.top_p) options.top_p = defaults.top_p;
  if (!options.repetition_penalty) options.repetition_penalty = defaults.repetition_penalty;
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
