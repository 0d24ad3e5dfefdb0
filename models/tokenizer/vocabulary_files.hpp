// Tokenizers that have no tokenizer.json: BERT's vocab.txt, GPT-2's vocab.json and merges.txt, or
// a SentencePiece model.
#pragma once

#include "models/tokenizer/recipe.hpp"
#include "models/tokenizer/special_tokens.hpp"
#include "models/tokenizer/tokenizer_class.hpp"

namespace wick::models {

/// The model, with the default stages of its class but for the post-processor.
TokenizerRecipe read_vocabulary_files(const ModelFolder& folder, const TokenizerClass& kind,
                                      const SpecialTokens& special, const Json& config);

/// Sets the class's post-processor. That needs ids, so `recipe` must have all its added tokens.
void add_class_template(const TokenizerClass& kind, const SpecialTokens& special,
                        TokenizerRecipe& recipe);

}  // namespace wick::models
