#pragma once

#include <wick/models/tokenizer.hpp>

#include "models/hub/json.hpp"

namespace wick::models {

/// Throws if a key of `config`, a tokenizer_config.json, would give other ids than `tokenizer`,
/// which was read from `file`. transformers lets such keys override tokenizer.json, but which ones
/// do depends on its version and on the tokenizer's class.
void check_agreement(const Json& config, const Json& file, const Tokenizer& tokenizer);

}  // namespace wick::models
