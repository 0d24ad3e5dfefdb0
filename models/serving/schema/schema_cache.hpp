#pragma once

#include <wick/models/tokenizer.hpp>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wick::models {

struct TokenGrammar;
class TokenTrie;

/// Compiles JSON schemas for one tokenizer, and keeps the latest few. It
/// costs nothing until the first schema, and any number of threads may use it.
class SchemaCache {
 public:
  explicit SchemaCache(const Tokenizer& tokenizer) : tokenizer_(tokenizer) {}

  /// `schema` is JSON text. The result goes in `Constraints::grammar`.
  [[nodiscard]] std::shared_ptr<const TokenGrammar> compile(std::string_view schema) const;

 private:
  Tokenizer tokenizer_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const TokenTrie> trie_;
  /// The most recently used is last.
  mutable std::vector<std::pair<std::string, std::shared_ptr<const TokenGrammar>>> recent_;
};

}  // namespace wick::models
