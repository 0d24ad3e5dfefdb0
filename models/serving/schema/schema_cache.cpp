#include "models/serving/schema/schema_cache.hpp"

#include <algorithm>

#include "models/serving/schema/grammar_cursor.hpp"

namespace wick::models {

std::shared_ptr<const TokenGrammar> SchemaCache::compile(std::string_view schema) const {
  constexpr std::size_t kSchemasKept = 8;
  std::unique_lock lock(mutex_);
  const auto known = std::ranges::find(recent_, schema, &decltype(recent_)::value_type::first);
  if (known != recent_.end()) {
    std::rotate(known, known + 1, recent_.end());
    return recent_.back().second;
  }
  // One caller's large schema must not hold up the others.
  lock.unlock();
  auto compiled = std::make_shared<TokenGrammar>();
  compiled->grammar = schema::Grammar::from_schema(schema);
  lock.lock();
  if (!trie_) trie_ = std::make_shared<TokenTrie>(tokenizer_);
  compiled->tokens = trie_;
  if (recent_.size() == kSchemasKept) recent_.erase(recent_.begin());
  recent_.emplace_back(schema, compiled);
  return compiled;
}

}  // namespace wick::models
