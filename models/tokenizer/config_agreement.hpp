#pragma once

#include <wick/models/tokenizer.hpp>

#include "models/hub/json.hpp"

namespace wick::models {

/// transformers lets keys of a tokenizer_config.json override the tokenizer.json, and which ones
/// depends on its version and the tokenizer's class. So this refuses a key of `config` that would
/// give other ids than `tokenizer`, which was read from `file`.
void check_agreement(const Json& config, const Json& file, const Tokenizer& tokenizer);

}  // namespace wick::models
