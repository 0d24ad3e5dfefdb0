// Turns a stack's input, of tokens, pictures or sound, into its first hidden states.
#pragma once

#include <memory>

#include "models/transformer/parts.hpp"

namespace wick::models {

class Embeddings : public Parts {
 public:
  /// Checks the input, and returns [batch, tokens, width]. The tokens follow `past` cached ones.
  [[nodiscard]] virtual Tensor forward(const Tensor& input, const TransformerInputs& inputs,
                                       std::int64_t past) const = 0;
  /// The table of words, or the weight that a picture or a sound goes through first.
  [[nodiscard]] virtual const Tensor& first_weight() const = 0;

 protected:
  using Parts::Parts;
};

/// Token embeddings use `shared_words` as their table, if it is defined.
std::unique_ptr<Embeddings> make_embeddings(const StackSpec& stack, const LayerFactory& make,
                                            const Tensor& shared_words);

}  // namespace wick::models
