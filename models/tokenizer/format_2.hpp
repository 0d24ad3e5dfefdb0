#pragma once

#include "models/tokenizer/recipe.hpp"

namespace wick::models {

/// Rewrites the stages of `recipe`, which was read from `file`, from the format 2.0 of
/// `tokenizers` 1.0 into format 1.0.
void convert_format_2(const Json& file, TokenizerRecipe& recipe);

}  // namespace wick::models
