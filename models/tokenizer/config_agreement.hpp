#pragma once

#include "models/tokenizer/recipe.hpp"

namespace wick::models {

/// Throws if a key of the recipe's tokenizer_config.json contradicts its stages. transformers lets
/// such keys override tokenizer.json, in a way that depends on the tokenizer's class.
void check_agreement(const TokenizerRecipe& recipe);

}  // namespace wick::models
