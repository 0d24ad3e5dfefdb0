// Converts between config.json and the public config structs, whose fields have the keys' names.
#pragma once

#include <wick/models/bert.hpp>
#include <wick/models/gpt2.hpp>
#include <wick/models/llama.hpp>
#include <wick/models/vit.hpp>

#include <optional>

#include "models/hub/json.hpp"
#include "models/transformer/spec.hpp"

namespace wick::models {

Json to_json(BertConfig config);
Json to_json(GPT2Config config);
Json to_json(LlamaConfig config);
Json to_json(ViTConfig config);

/// Each of these refuses a transformer of another family.
BertConfig bert_config(const Transformer& model);
GPT2Config gpt2_config(const Transformer& model);
LlamaConfig llama_config(const Transformer& model);
ViTConfig vit_config(const Transformer& model);

/// Nothing for a scaling that `RopeParameters` cannot describe.
std::optional<RopeParameters> rope_parameters(const RopeSpec& rope);

}  // namespace wick::models
