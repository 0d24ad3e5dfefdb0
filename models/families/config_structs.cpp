#include "models/families/config_structs.hpp"

#include <array>
#include <cmath>

#include "base/fail.hpp"
#include "models/families/families.hpp"
#include "models/hub/json_object.hpp"
#include "models/transformer/network.hpp"

namespace wick::models {
namespace {

using std::int64_t;

/// Visits the member of the local `config` that has the key's name.
#define WICK_FIELD(name) visit(#name, config.name)

void each_field(BertConfig& config, const auto& visit) {
  WICK_FIELD(vocab_size);
  WICK_FIELD(hidden_size);
  WICK_FIELD(num_hidden_layers);
  WICK_FIELD(num_attention_heads);
  WICK_FIELD(intermediate_size);
  WICK_FIELD(hidden_act);
  WICK_FIELD(hidden_dropout_prob);
  WICK_FIELD(attention_probs_dropout_prob);
  WICK_FIELD(max_position_embeddings);
  WICK_FIELD(type_vocab_size);
  WICK_FIELD(initializer_range);
  WICK_FIELD(layer_norm_eps);
  WICK_FIELD(pad_token_id);
}

void each_field(GPT2Config& config, const auto& visit) {
  WICK_FIELD(vocab_size);
  WICK_FIELD(n_positions);
  WICK_FIELD(n_embd);
  WICK_FIELD(n_layer);
  WICK_FIELD(n_head);
  WICK_FIELD(n_inner);
  WICK_FIELD(activation_function);
  WICK_FIELD(resid_pdrop);
  WICK_FIELD(embd_pdrop);
  WICK_FIELD(attn_pdrop);
  WICK_FIELD(layer_norm_epsilon);
  WICK_FIELD(initializer_range);
  WICK_FIELD(scale_attn_weights);
  WICK_FIELD(scale_attn_by_inverse_layer_idx);
  WICK_FIELD(tie_word_embeddings);
}

void each_field(LlamaConfig& config, const auto& visit) {
  WICK_FIELD(vocab_size);
  WICK_FIELD(hidden_size);
  WICK_FIELD(intermediate_size);
  WICK_FIELD(num_hidden_layers);
  WICK_FIELD(num_attention_heads);
  WICK_FIELD(num_key_value_heads);
  WICK_FIELD(hidden_act);
  WICK_FIELD(max_position_embeddings);
  WICK_FIELD(initializer_range);
  WICK_FIELD(rms_norm_eps);
  WICK_FIELD(pad_token_id);
  WICK_FIELD(tie_word_embeddings);
  WICK_FIELD(attention_bias);
  WICK_FIELD(attention_dropout);
  WICK_FIELD(mlp_bias);
  WICK_FIELD(head_dim);
}

void each_field(RopeParameters& config, const auto& visit) {
  WICK_FIELD(rope_theta);
  if (config.rope_type == RopeType::Default) return;
  WICK_FIELD(factor);
  if (config.rope_type == RopeType::Linear) return;
  WICK_FIELD(low_freq_factor);
  WICK_FIELD(high_freq_factor);
  WICK_FIELD(original_max_position_embeddings);
}

/// The sizes of the picture and its patches are left out, because a config may give them as lists.
void each_field(ViTConfig& config, const auto& visit) {
  WICK_FIELD(hidden_size);
  WICK_FIELD(num_hidden_layers);
  WICK_FIELD(num_attention_heads);
  WICK_FIELD(intermediate_size);
  WICK_FIELD(hidden_act);
  WICK_FIELD(hidden_dropout_prob);
  WICK_FIELD(attention_probs_dropout_prob);
  WICK_FIELD(layer_norm_eps);
  WICK_FIELD(num_channels);
  WICK_FIELD(qkv_bias);
}

#undef WICK_FIELD

struct FieldWriter {
  void operator()(const char* key, bool value) const { to[key] = value ? "true" : "false"; }
  void operator()(const char* key, int64_t value) const { to[key] = std::to_string(value); }
  void operator()(const char* key, std::optional<int64_t> value) const {
    to[key] = value ? std::to_string(*value) : "null";
  }
  void operator()(const char* key, Activation value) const {
    to[key] = json_string(activation_name(value));
  }
  void operator()(const char* key, double value) const {
    if (!std::isfinite(value)) fail(ErrorKind::Value, "the config's {} cannot be {}", key, value);
    // transformers refuses a whole number where it expects a float.
    to[key] = value == std::trunc(value) ? text("{:.1f}", value) : text("{}", value);
  }

  JsonObject& to;
};

/// A field keeps its default if its key is missing.
struct FieldReader {
  void operator()(const char* key, bool& to) const { to = json[key].boolean(to); }
  void operator()(const char* key, int64_t& to) const { to = json[key].integer(to); }
  void operator()(const char* key, double& to) const { to = json[key].number(to); }
  void operator()(const char* key, std::optional<int64_t>& to) const {
    if (json.contains(key)) to.reset();
    if (!json[key].is_null()) to = json[key].integer();
  }
  void operator()(const char* key, Activation& to) const {
    if (!json[key].is_null()) to = activation_named(json[key]);
  }

  const Json& json;
};

Json config_json(auto& config, std::string_view model_type, JsonObject members = {}) {
  members["model_type"] = json_string(model_type);
  each_field(config, FieldWriter{members});
  return Json::parse(json_text(members), "the config");
}

template <class Struct>
Struct config_struct(const Transformer& model, std::string_view model_type) {
  const Json& json = Network::of(model).origin.config;
  check_family(json, model_type);
  Struct config;
  each_field(config, FieldReader{json});
  return config;
}

}  // namespace

Json to_json(BertConfig config) { return config_json(config, "bert"); }
Json to_json(GPT2Config config) { return config_json(config, "gpt2"); }

Json to_json(LlamaConfig config) {
  constexpr std::array kTypes{"default", "linear", "llama3"};
  JsonObject rope{{"rope_type", json_string(kTypes.at(
                                    static_cast<std::size_t>(config.rope_parameters.rope_type)))}};
  each_field(config.rope_parameters, FieldWriter{rope});
  return config_json(config, "llama", {{"rope_parameters", json_text(rope)}});
}

Json to_json(ViTConfig config) {
  return config_json(config, "vit",
                     {{"image_size", std::to_string(config.image_size)},
                      {"patch_size", std::to_string(config.patch_size)},
                      {"num_labels", std::to_string(config.num_classes)}});
}

BertConfig bert_config(const Transformer& model) {
  auto config = config_struct<BertConfig>(model, "bert");
  config.add_pooling_layer = Network::of(model).body().pooler != nullptr;
  return config;
}

GPT2Config gpt2_config(const Transformer& model) {
  auto config = config_struct<GPT2Config>(model, "gpt2");
  // A config may give these four under the names that other families use.
  const StackSpec& stack = Network::of(model).spec().stack;
  config.n_positions = stack.max_length;
  config.n_embd = stack.width;
  config.n_layer = std::ssize(stack.blocks);
  config.n_head = stack.blocks[0].attention.heads;
  config.tie_word_embeddings = Network::of(model).ties_head();
  return config;
}

std::optional<RopeParameters> rope_parameters(const RopeSpec& rope) {
  RopeParameters parameters{RopeType::Default,     rope.theta,
                            rope.factor,           rope.low_freq_factor,
                            rope.high_freq_factor, rope.original_length};
  if (rope.scaling == RopeScaling::Linear) parameters.rope_type = RopeType::Linear;
  if (rope.scaling == RopeScaling::Llama3) parameters.rope_type = RopeType::Llama3;
  if (parameters.rope_type == RopeType::Default && rope.scaling != RopeScaling::None) return {};
  return parameters;
}

LlamaConfig llama_config(const Transformer& model) {
  auto config = config_struct<LlamaConfig>(model, "llama");
  const std::optional<RopeParameters> rope =
      rope_parameters(Network::of(model).spec().stack.ropes[0]);
  if (!rope) {
    fail(ErrorKind::Value,
         "a LlamaConfig cannot describe this RoPE scaling: load the model as a CausalLM");
  }
  config.rope_parameters = *rope;
  config.tie_word_embeddings = Network::of(model).ties_head();
  return config;
}

ViTConfig vit_config(const Transformer& model) {
  auto config = config_struct<ViTConfig>(model, "vit");
  const auto& patches = std::get<PatchInputSpec>(Network::of(model).spec().stack.input);
  config.image_size = patches.image_size;
  config.patch_size = patches.patch_size;
  config.num_classes = std::ssize(model.labels());
  return config;
}

}  // namespace wick::models
