#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "models/tokenizer/vocabulary.hpp"

namespace wick::models {

/// Spells text that a vocabulary lacks with a token such as "<0x0A>" for each byte.
class ByteFallback {
 public:
  /// It has no tokens unless the model sets `byte_fallback`.
  ByteFallback(const Json& model, const Vocabulary& vocabulary) {
    if (!model["byte_fallback"].boolean(false)) return;
    for (std::size_t byte = 0; byte < tokens_.size(); ++byte)
      tokens_[byte] = vocabulary.find(text("<0x{:02X}>", byte));
  }

  /// If one of the tokens is missing, it adds none and returns false.
  bool add(std::string_view bytes, std::vector<std::int64_t>& ids) const {
    for (const unsigned char byte : bytes) {
      if (!tokens_[byte]) return false;
    }
    for (const unsigned char byte : bytes) ids.push_back(*tokens_[byte]);
    return true;
  }

 private:
  std::array<std::optional<TokenId>, 256> tokens_;
};

}  // namespace wick::models
