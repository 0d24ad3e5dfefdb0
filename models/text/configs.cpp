#include "models/text/configs.hpp"

#include <array>
#include <utility>

#include "models/hub/families.hpp"

namespace wick::models {
namespace {

using std::int64_t;
using Texts = std::initializer_list<std::string_view>;

/// Each overload leaves `to` at its default if the key is missing.
void read(const Json& json, bool& to) { to = json.boolean(to); }
void read(const Json& json, int64_t& to) { to = json.integer(to); }
void read(const Json& json, double& to) { to = json.number(to); }
void read(const Json& json, std::optional<int64_t>& to) {
  if (!json.is_null()) to = json.integer();
}

void read(const Json& json, Activation& to) {
  using enum Activation;
  constexpr std::array<std::pair<std::string_view, Activation>, 10> kNames{
      {{"gelu", GELU},
       {"gelu_python", GELU},
       {"gelu_new", GELUTanh},
       {"gelu_fast", GELUTanh},
       {"gelu_pytorch_tanh", GELUTanh},
       {"relu", ReLU},
       {"silu", SiLU},
       {"swish", SiLU},
       {"tanh", Tanh},
       {"sigmoid", Sigmoid}}};
  if (json.is_null()) return;
  for (const auto& [name, activation] : kNames) {
    if (name != json.string()) continue;
    to = activation;
    return;
  }
  json.refuse("which Wick does not support");
}

/// Reads a member of the local `config` from the key of its own name.
#define WICK_READ(name) read(json[#name], config.name)

void check_architecture(const Json& json, std::string_view model_type, Texts architectures) {
  check_family(json, {model_type});
  for (const Json& name : json["architectures"].items()) name.allow_only(architectures);
  // `auto_map` names custom model code, and `transformers_weights` another file of weights.
  for (const char* key : {"auto_map", "quantization_config", "transformers_weights"})
    json[key].allow_only({});
  for (const char* key : {"add_cross_attention", "is_encoder_decoder"})
    json[key].allow_only({"false"});
  json["pruned_heads"].allow_only({"{}"});
}

void check_causal(const Json& json) {
  json["is_causal"].allow_only({"true"});
  for (const char* key : {"sliding_window", "attention_chunk_size"}) json[key].allow_only({});
  for (const Json& type : json["layer_types"].items()) type.allow_only({R"("full_attention")"});
}

RopeParameters read_rope(const Json& top, int64_t max_positions) {
  const bool older = !top["rope_scaling"].is_null() && top["rope_scaling"].dump() != "{}";
  const Json json = top[older ? "rope_scaling" : "rope_parameters"];
  for (const Json& place : {top, json}) place["partial_rotary_factor"].allow_only({"1"});
  top["rope_interleaved"].allow_only({"false"});
  json["full_attention"].allow_only({});

  RopeParameters config{.original_max_position_embeddings = max_positions};
  read(top["rope_theta"], config.rope_theta);
  WICK_READ(rope_theta);
  const Json type = json[json.contains("rope_type") ? "rope_type" : "type"];
  type.allow_only({R"("default")", R"("linear")", R"("llama3")"});
  if (type.is_null() && json.contains("factor")) type.refuse("but a factor needs a type");
  if (type.string("default") == "default") return config;

  config.rope_type = type.string() == "linear" ? RopeType::Linear : RopeType::Llama3;
  config.factor = json["factor"].number();
  if (config.rope_type == RopeType::Linear) return config;
  config.low_freq_factor = json["low_freq_factor"].number();
  config.high_freq_factor = json["high_freq_factor"].number();
  WICK_READ(original_max_position_embeddings);
  read(top["original_max_position_embeddings"], config.original_max_position_embeddings);
  return config;
}

}  // namespace

BertConfig read_bert_config(const Json& json) {
  check_architecture(json, R"("bert")",
                     {R"("BertModel")", R"("BertForMaskedLM")", R"("BertForPreTraining")",
                      R"("BertForNextSentencePrediction")", R"("BertForSequenceClassification")",
                      R"("BertForTokenClassification")", R"("BertForQuestionAnswering")",
                      R"("BertForMultipleChoice")"});
  json["position_embedding_type"].allow_only({R"("absolute")"});
  for (const char* key : {"is_decoder", "is_causal"}) json[key].allow_only({"false"});
  BertConfig config;
  WICK_READ(vocab_size);
  WICK_READ(hidden_size);
  WICK_READ(num_hidden_layers);
  WICK_READ(num_attention_heads);
  WICK_READ(intermediate_size);
  WICK_READ(hidden_act);
  WICK_READ(hidden_dropout_prob);
  WICK_READ(attention_probs_dropout_prob);
  WICK_READ(max_position_embeddings);
  WICK_READ(type_vocab_size);
  WICK_READ(initializer_range);
  WICK_READ(layer_norm_eps);
  if (json.contains("pad_token_id")) config.pad_token_id.reset();
  WICK_READ(pad_token_id);
  return checked(config);
}

GPT2Config read_gpt2_config(const Json& json) {
  check_architecture(json, R"("gpt2")", {R"("GPT2LMHeadModel")", R"("GPT2Model")"});
  check_causal(json);
  // reorder_and_upcast_attn asks for attention in float32, which it always is.
  GPT2Config config;
  WICK_READ(vocab_size);
  WICK_READ(n_positions);
  WICK_READ(n_embd);
  WICK_READ(n_layer);
  WICK_READ(n_head);
  WICK_READ(n_inner);
  WICK_READ(activation_function);
  WICK_READ(resid_pdrop);
  WICK_READ(embd_pdrop);
  WICK_READ(attn_pdrop);
  WICK_READ(layer_norm_epsilon);
  WICK_READ(initializer_range);
  WICK_READ(scale_attn_weights);
  WICK_READ(scale_attn_by_inverse_layer_idx);
  WICK_READ(tie_word_embeddings);
  read(json["max_position_embeddings"], config.n_positions);
  read(json["hidden_size"], config.n_embd);
  read(json["num_hidden_layers"], config.n_layer);
  read(json["num_attention_heads"], config.n_head);
  return checked(config);
}

LlamaConfig read_llama_config(const Json& json) {
  // The first conversions of Llama used the spelling "LLaMA".
  check_architecture(json, R"("llama")",
                     {R"("LlamaForCausalLM")", R"("LlamaModel")", R"("LLaMAForCausalLM")"});
  check_causal(json);
  LlamaConfig config;
  WICK_READ(vocab_size);
  WICK_READ(hidden_size);
  WICK_READ(intermediate_size);
  WICK_READ(num_hidden_layers);
  WICK_READ(num_attention_heads);
  WICK_READ(num_key_value_heads);
  WICK_READ(hidden_act);
  WICK_READ(max_position_embeddings);
  WICK_READ(initializer_range);
  WICK_READ(rms_norm_eps);
  WICK_READ(pad_token_id);
  WICK_READ(tie_word_embeddings);
  WICK_READ(attention_bias);
  WICK_READ(attention_dropout);
  WICK_READ(mlp_bias);
  WICK_READ(head_dim);
  config.rope_parameters = read_rope(json, config.max_position_embeddings);
  return checked(config);
}

bool describes_gpt2(const Json& json) {
  check_family(json, {R"("gpt2")", R"("llama")"});
  return json["model_type"].string() == "gpt2";
}

}  // namespace wick::models
