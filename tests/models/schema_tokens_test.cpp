#include <wick/json.hpp>

#include <random>

#include "models/serving/schema/grammar_cursor.hpp"
#include "models/serving/schema/schema_cache.hpp"
#include "models/serving/token_rules.hpp"
#include "models/tokenizer/byte_alphabet.hpp"
#include "models/tokenizer/text_pattern.hpp"
#include "support/testing.hpp"

namespace wick::models {
namespace {

constexpr int64_t kSchemaEnd = 0;

/// Id 0 is special, 1 + b is the byte b, and the longer tokens follow.
Tokenizer tokenizer_for_schemas(bool is_byte_level) {
  std::vector<std::string> tokens{"</s>"};
  const auto add = [&](const std::string& bytes) {
    std::string& token = tokens.emplace_back();
    if (is_byte_level) {
      append_spelling(token, bytes);
    } else {
      token = replace_all(bytes, " ", "▁");
    }
  };
  for (int byte = 0; byte < 256; ++byte) {
    add(is_byte_level ? std::string(1, static_cast<char>(byte)) : text("<0x{:02X}>", byte));
  }
  for (const char* bytes : {" {", "{\"", "\":", " \"", "\",", "\"}", "ab", "abcd", " a b", "é€",
                            "12", "\\n", " [ ", "\"]", "\xEF\xBF\xBD"})
    add(bytes);
  if (is_byte_level) add("a\xE2\x82");
  std::string vocab;
  for (std::size_t id = 0; id < tokens.size(); ++id)
    vocab += text("{}{}: {}", id == 0 ? "" : ",", json_string(tokens[id]), id);
  const std::string decoder = is_byte_level ? R"({"type": "ByteLevel"})" : R"({"type": "Sequence",
      "decoders": [{"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"},
                   {"type": "ByteFallback"}]})";
  return Tokenizer::from_json(R"({"added_tokens": [{"id": 0, "content": "</s>", "special": true,
      "single_word": false, "lstrip": false, "rstrip": false, "normalized": false}], "decoder": )" +
                              decoder + R"(, "model": {"type": "BPE", "merges": [], "vocab": {)" +
                              vocab + "}}}");
}

std::vector<int64_t> unmasked_after(GrammarCursor& cursor, std::span<const int64_t> ids) {
  // Models often have more rows than their tokenizers have tokens.
  std::vector<float> scores(300, 1);
  cursor.mask(scores, ids, std::array{kSchemaEnd});
  std::vector<int64_t> allowed;
  for (int64_t id = 0; id < std::ssize(scores); ++id) {
    if (scores[id] == 1) allowed.push_back(id);
  }
  return allowed;
}

/// Feeds each token to the automaton by itself, with no trie and no cache.
std::vector<int64_t> allowed_by_trying(const TokenGrammar& compiled, std::string_view written) {
  const auto after = [&](schema::Readings readings, std::string_view bytes) {
    for (const char byte : bytes) readings = readings_after(compiled.grammar, readings, byte);
    return readings;
  };
  const schema::Readings readings = after(schema::first_readings(), written);
  std::vector<int64_t> allowed;
  if (may_end(compiled.grammar, readings)) allowed.push_back(kSchemaEnd);
  for (int64_t id = 0; id < 300; ++id) {
    const std::string_view bytes = compiled.tokens->bytes_of(id);
    if (!bytes.empty() && !after(readings, bytes).empty()) allowed.push_back(id);
  }
  return allowed;
}

TEST(SchemaTokens, MasksHoldJustTheTokensThatTheAutomatonReads) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const bool is_byte_level : {true, false}) {
    const Tokenizer tokenizer = tokenizer_for_schemas(is_byte_level);
    const auto compiled =
        SchemaCache(tokenizer).compile(R"({"type": "object", "required": ["ab", "c"],
        "properties": {"ab": {"type": "string", "maxLength": 5}, "c": {"anyOf": [
          {"type": "string", "maxLength": 1}, {"type": "string", "pattern": "^[a-dé€]{4}$"},
          {"type": "integer", "minimum": 0, "maximum": 200}]}}})");
    // One cursor serves all the texts, as it does the beams of a search.
    GrammarCursor cursor(compiled);
    for (int trial = 0; trial < 12; ++trial) {
      std::vector<int64_t> ids;
      std::string written;
      while (!cursor.is_complete(ids)) {
        const std::vector<int64_t> allowed = unmasked_after(cursor, ids);
        ASSERT_EQ(allowed, allowed_by_trying(*compiled, written)) << written;
        written += compiled->tokens->bytes_of(ids.emplace_back(allowed[random() % allowed.size()]));
      }
      EXPECT_EQ(Json::parse(tokenizer.decode(ids), "the text").dump(),
                Json::parse(written, "the bytes").dump());
    }
  }
}

TEST(SchemaTokens, AFirstTokenMustKeepItsInnerSpaces) {
  const Tokenizer tokenizer = tokenizer_for_schemas(false);
  GrammarCursor cursor(SchemaCache(tokenizer).compile("{}"));
  const std::vector<int64_t> allowed = unmasked_after(cursor, {});
  EXPECT_THAT(allowed, testing::Contains(*tokenizer.token_to_id("▁{")));
  EXPECT_THAT(allowed, testing::Not(testing::Contains(*tokenizer.token_to_id("▁[▁"))));
}

TEST(SchemaTokens, RulesEndATextOnlyAfterAWholeValue) {
  const SchemaCache schemas(tokenizer_for_schemas(true));
  Constraints constraints;
  constraints.grammar = schemas.compile(R"({"enum": [1, 12]})");
  EXPECT_EQ(schemas.compile(R"({"enum": [1, 12]})"), constraints.grammar);
  const TokenRules rules({.eos_token_ids = std::vector{kSchemaEnd}}, constraints, 1);
  const auto possible = [&](const std::vector<int64_t>& ids) {
    return nonzero(isfinite(rules.apply(zeros({300}), ids))).to_vector<int64_t>();
  };
  EXPECT_THAT(possible({7}), testing::Not(testing::Contains(kSchemaEnd)));
  EXPECT_THAT(possible({7, 1 + '1'}), testing::ElementsAre(kSchemaEnd, 1 + '2'));
  EXPECT_FALSE(rules.is_complete(std::vector<int64_t>{7, 1 + '1'}));
  EXPECT_TRUE(rules.is_complete(std::vector<int64_t>{7, 1 + '1', 1 + '2'}));
}

TEST(SchemaTokens, AMaskThatIsTooMuchWorkIsAnError) {
  // Each of 400 arrays tries each of 400 kinds of item on every byte that may start one.
  std::string arrays;
  std::string items;
  for (int i = 1; i <= 400; ++i) {
    const char* comma = i == 1 ? "" : ",";
    arrays += text(R"({}{{"type": "array", "maxItems": {}, "items": {{"$ref": "#/$defs/item"}}}})",
                   comma, i);
    items += text(R"({}{{"type": "string", "maxLength": {}}})", comma, i);
  }
  GrammarCursor cursor(SchemaCache(tokenizer_for_schemas(true))
                           .compile(R"({"anyOf": [)" + arrays +
                                    R"(], "$defs": {"item": {"anyOf": [)" + items + "]}}}"));
  EXPECT_THAT(unmasked_after(cursor, {}), testing::Contains(1 + '['));
  EXPECT_FAILS(unmasked_after(cursor, std::array<int64_t, 1>{1 + '['}), Value,
               "too many alternatives");
}

TEST(SchemaTokens, AVocabularyThatCannotGoOnIsAnError) {
  const Tokenizer letters = Tokenizer::from_json(R"({"decoder": {"type": "Fuse"},
      "model": {"type": "BPE", "merges": [], "vocab": {"a": 0, "b": 1}}})");
  GrammarCursor cursor(SchemaCache(letters).compile("{}"));
  EXPECT_FAILS(unmasked_after(cursor, {}), Value,
               "the tokenizer has no token that json_schema allows");
}

}  // namespace
}  // namespace wick::models
