// Tokenizers whose only vocabulary is a model file of SentencePiece, such as spiece.model.
#pragma once

#include <optional>
#include <string_view>

#include "models/tokenizer/recipe.hpp"
#include "models/tokenizer/tokenizer_class.hpp"

namespace wick::models {

/// The name of such a file in the folder, if it has one.
std::optional<std::string_view> sentence_piece_file(const ModelFolder& folder);

/// The model, with its class's ids, and all the stages but the post-processor.
TokenizerRecipe read_sentence_piece(const ModelFolder& folder, std::string_view file,
                                    const TokenizerClass& kind, const Json& config);

/// Sets the pre-tokenizer and the decoder of a Unigram model, which mark each word's start.
void set_metaspace(TokenizerRecipe& recipe, bool add_prefix_space, bool drops_white_space);

}  // namespace wick::models
