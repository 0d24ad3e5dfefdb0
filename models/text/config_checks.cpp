#include <cmath>

#include "base/fail.hpp"
#include "models/text/configs.hpp"

namespace wick::models {
namespace {

using std::int64_t;

// These limits are far above any real model, and low enough that no product of sizes overflows.
constexpr int64_t kMostLayers = 1 << 10;
constexpr int64_t kMostHeads = 1 << 16;
constexpr int64_t kMostFeatures = 1 << 24;
constexpr int64_t kMostRows = int64_t{1} << 31;

void check_count(const char* name, int64_t value, int64_t most) {
  if (value < 1 || value > most)
    fail(ErrorKind::Value, "the config's {} must be from 1 to {}, not {}", name, most, value);
}

void check_rate(const char* name, double value) {
  if (!(value >= 0 && value <= 1))
    fail(ErrorKind::Value, "the config's {} must be from 0 to 1, not {}", name, value);
}

void check_above(const char* name, double value, double bound) {
  if (!(value > bound) || std::isinf(value))
    fail(ErrorKind::Value, "the config's {} must be above {}, not {}", name, bound, value);
}

void check_multiple(const char* name, int64_t value, const char* unit_name, int64_t unit) {
  check_count(unit_name, unit, kMostHeads);
  if (value % unit != 0) {
    fail(ErrorKind::Value, "the config's {}, {}, must be a multiple of its {}, {}", name, value,
         unit_name, unit);
  }
}

void check_pad_token(std::optional<int64_t> id, int64_t vocab_size) {
  if (id && (*id < -vocab_size || *id >= vocab_size)) {
    fail(ErrorKind::Value, "the config's pad_token_id is {}, but its vocab_size is {}", *id,
         vocab_size);
  }
}

}  // namespace

BertConfig checked(const BertConfig& config) {
  check_count("vocab_size", config.vocab_size, kMostRows);
  check_count("hidden_size", config.hidden_size, kMostFeatures);
  check_count("num_hidden_layers", config.num_hidden_layers, kMostLayers);
  check_multiple("hidden_size", config.hidden_size, "num_attention_heads",
                 config.num_attention_heads);
  check_count("intermediate_size", config.intermediate_size, kMostFeatures);
  check_rate("hidden_dropout_prob", config.hidden_dropout_prob);
  check_rate("attention_probs_dropout_prob", config.attention_probs_dropout_prob);
  check_count("max_position_embeddings", config.max_position_embeddings, kMostRows);
  check_count("type_vocab_size", config.type_vocab_size, kMostRows);
  check_rate("layer_norm_eps", config.layer_norm_eps);
  check_pad_token(config.pad_token_id, config.vocab_size);
  return config;
}

GPT2Config checked(const GPT2Config& config) {
  check_count("vocab_size", config.vocab_size, kMostRows);
  check_count("n_positions", config.n_positions, kMostRows);
  check_count("n_embd", config.n_embd, kMostFeatures);
  check_count("n_layer", config.n_layer, kMostLayers);
  check_multiple("n_embd", config.n_embd, "n_head", config.n_head);
  if (config.n_inner) check_count("n_inner", *config.n_inner, kMostFeatures);
  check_rate("resid_pdrop", config.resid_pdrop);
  check_rate("embd_pdrop", config.embd_pdrop);
  check_rate("attn_pdrop", config.attn_pdrop);
  check_rate("layer_norm_epsilon", config.layer_norm_epsilon);
  return config;
}

LlamaConfig checked(const LlamaConfig& config) {
  check_count("vocab_size", config.vocab_size, kMostRows);
  check_count("hidden_size", config.hidden_size, kMostFeatures);
  check_count("intermediate_size", config.intermediate_size, kMostFeatures);
  check_count("num_hidden_layers", config.num_hidden_layers, kMostLayers);
  const int64_t heads = config.num_attention_heads;
  check_count("num_attention_heads", heads, kMostHeads);
  if (!config.head_dim)
    check_multiple("hidden_size", config.hidden_size, "num_attention_heads", heads);
  check_multiple("num_attention_heads", heads, "num_key_value_heads",
                 config.num_key_value_heads.value_or(heads));
  check_count("head_dim", head_dim_of(config), kMostHeads);
  if (head_dim_of(config) % 2 != 0)
    fail(ErrorKind::Value, "the config's head_dim must be even, not {}", head_dim_of(config));
  check_count("max_position_embeddings", config.max_position_embeddings, kMostRows);
  check_rate("rms_norm_eps", config.rms_norm_eps);
  check_rate("attention_dropout", config.attention_dropout);
  check_pad_token(config.pad_token_id, config.vocab_size);

  const RopeParameters& rope = config.rope_parameters;
  check_above("rope_theta", rope.rope_theta, 0);
  check_above("rope factor", rope.factor, 0);
  check_above("high_freq_factor", rope.high_freq_factor, rope.low_freq_factor);
  check_count("original_max_position_embeddings", rope.original_max_position_embeddings, kMostRows);
  return config;
}

}  // namespace wick::models
