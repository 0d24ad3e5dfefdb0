#pragma once

#include <wick/models/causal_lm.hpp>

#include <cstdint>
#include <memory>
#include <vector>

#include "models/hub/model_folder.hpp"

namespace wick::models {

/// Reads one id, or a list of them. Null gives none.
std::vector<std::int64_t> token_ids(const Json& json);
/// The `eos_token_id` of a model's generation_config.json, or else of its config.json.
std::vector<std::int64_t> eos_token_ids_of(const Transformer& model);

/// As `write_model_files`, with end tokens that may have changed since the model was loaded.
void write_language_model(const Transformer& model, const std::vector<std::int64_t>& eos_token_ids,
                          const std::filesystem::path& folder);

/// Loads a decoder or an encoder-decoder with its language model head.
Transformer load_language_model(const ModelFolder& folder, PretrainedOptions options);
/// A `GPT2` or a `Llama` where those can hold the model, and otherwise a plain `TransformerLM`.
std::unique_ptr<TransformerLM> as_causal_lm(Transformer model);

}  // namespace wick::models
