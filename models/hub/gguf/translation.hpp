// Translates a GGUF file's contents into the files of a model's folder.
#pragma once

#include <string>
#include <vector>

#include "models/hub/gguf/keys.hpp"
#include "models/hub/stored_weights.hpp"

namespace wick::models::gguf {

std::string config_json(const Model& model);
/// The number of features in each head of attention.
std::int64_t head_size(const Model& model);

bool has_tokenizer(const Model& model);
std::string tokenizer_json(const Model& model);
std::string tokenizer_config_json(const Model& model);
/// The settings that the file has kept, with all of its tokens that end a text or a turn.
std::string generation_config_json(const Model& model);

/// The tensors under transformers' names, and with its values.
std::vector<StoredWeight> translated_weights(const Model& model);

}  // namespace wick::models::gguf
