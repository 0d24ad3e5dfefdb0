// Reads a config.json. Each key that affects the result is either applied or refused by name.
#pragma once

#include <wick/models/bert.hpp>
#include <wick/models/gpt2.hpp>
#include <wick/models/llama.hpp>

#include "models/hub/json.hpp"

namespace wick::models {

BertConfig read_bert_config(const Json& json);
GPT2Config read_gpt2_config(const Json& json);
LlamaConfig read_llama_config(const Json& json);

/// Returns true for a GPT-2 config and false for a Llama one. Any other is an error.
bool describes_gpt2(const Json& json);

/// Each overload returns the config, or throws if its sizes or rates are not valid.
BertConfig checked(const BertConfig& config);
GPT2Config checked(const GPT2Config& config);
LlamaConfig checked(const LlamaConfig& config);

inline std::int64_t head_dim_of(const LlamaConfig& config) {
  return config.head_dim.value_or(config.hidden_size / config.num_attention_heads);
}

}  // namespace wick::models
