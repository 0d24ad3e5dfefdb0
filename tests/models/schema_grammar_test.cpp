#include <wick/json.hpp>

#include <set>

#include "fuzz/schema_walk.hpp"
#include "support/testing.hpp"

namespace wick::models::schema {
namespace {

using Texts = std::initializer_list<std::string_view>;

bool is_written(const Grammar& grammar, std::string_view written) {
  Readings readings = first_readings();
  for (const char byte : written) readings = readings_after(grammar, readings, byte);
  return may_end(grammar, readings);
}

/// Also walks the grammar at random, which throws at a dead end.
void expect_language(std::string_view schema, Texts allowed, Texts forbidden) {
  const Grammar grammar = Grammar::from_schema(schema);
  for (const std::string_view one : allowed) EXPECT_TRUE(is_written(grammar, one)) << one;
  for (const std::string_view one : forbidden) EXPECT_FALSE(is_written(grammar, one)) << one;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int walk = 0; walk < 20; ++walk) {
    const std::optional<std::string> written = fuzz::random_text(grammar, random, 100);
    EXPECT_NO_THROW(Json::parse(written.value_or("0"), "the output")) << *written;
  }
}

std::string string_matching(std::string_view pattern) {
  return R"({"type": "string", "pattern": )" + json_string(pattern) + '}';
}

TEST(SchemaGrammar, AnyJsonHasBoundedSpaceDigitsAndDepth) {
  const std::string deep = std::string(48, '[') + std::string(48, ']');
  const std::string deeper = '[' + deep + ']';
  const std::string indented = "[\n" + std::string(41, ' ') + "1]";
  expect_language("true",
                  {R"( {"a": [1, -0.5e-3, null, {}], "": "b"})", "{\n  \"a\": true\n}", deep,
                   "9223372036854775807"},
                  {"", "[1,]", "[1 ,2]", "[  1]", "1 ", "01", "1.", "-", "1e100", "{1:2}", "nul",
                   deeper, indented, "9223372036854775808", "0.1234567890123456"});
}

TEST(SchemaGrammar, StringsAreValidUnicode) {
  expect_language(
      R"({"type": "string"})",
      {R"("é€😀\n\"\/")", R"("\u00e9\uD83D\ude00")", "\"\xED\x9F\xBF\xF4\x8F\xBF\xBF\""},
      {"\"\n\"", R"("\x")", R"("\ud83d")", R"("\ude00")", R"("\ud83d\u0041")", "\"\xC3\"",
       "\"\xC0\x80\"", "\"\xE0\x9F\xBF\"", "\"\xF0\x8F\xBF\xBF\"", "\"\xED\xA0\x80\"",
       "\"\xF4\x90\x80\x80\""});
}

TEST(SchemaGrammar, LengthsCountCodePoints) {
  expect_language(R"({"type": "string", "minLength": 2, "maxLength": 3})",
                  {R"("😀é")", R"("\ud83d\ude00\n€")"},
                  {R"("😀")", R"("\ud83d\ude00")", R"("abcé")"});
  expect_language(R"({"type": "string", "pattern": "^(abc)*d?$", "minLength": 5, "maxLength": 6})",
                  {R"("abcabc")"}, {R"("abcd")", R"("abcabcd")"});
}

TEST(SchemaGrammar, PatternsAreSearchedFor) {
  expect_language(string_matching(R"(b\d)"), {R"("ab1c")", R"("b1")"}, {R"("b")", R"("b٣")"});
  expect_language(string_matching(R"(^(?:a|[^\w\s]{2,3})\.$|^z)"),
                  {R"("a.")", R"("€-.")", R"("zz")"},
                  {R"("ax")", R"("é-.")", R"("----.")", R"("az")"});
  expect_language(string_matching(R"(^(?=.*\d)(?!.*--)[a-c\d-]+$)"), {R"("a-1")"},
                  {R"("abc")", R"("1--")"});
  expect_language(string_matching(R"(^\p{Lu}[😀-😂]$)"), {R"("É😁")", R"("A😂")"},
                  {R"("é😁")", R"("A😃")"});
}

TEST(SchemaGrammar, PatternsAndFormatsEscapeOnlyWhatJsonMust) {
  expect_language(
      string_matching("^[^z]+$"), {R"("a/é\"\\\n\u0000\u001F")"},
      {R"("\u0061")", R"("\u0020")", R"("\u0022")", R"("\/")", R"("\u00e9")", R"("\ud83d\ude00")"});
  expect_language(string_matching(R"(^["a]\x1b$)"), {R"("\"\u001b")"}, {R"("a\u001a")"});
  expect_language(R"({"type": "string", "format": "email"})", {R"("o'b@c.de")"},
                  {R"("o\u0027b@c.de")"});
}

TEST(SchemaGrammar, PydanticsFormatsAreKnown) {
  for (const std::string version : {"1", "3", "4", "5", "7"}) {
    expect_language(R"({"type": "string", "format": "uuid)" + version + "\"}",
                    {"\"01234567-89ab-" + version + "def-8123-456789abcdef\""},
                    {R"("01234567-89ab-2def-8123-456789abcdef")"});
  }
  expect_language(R"({"type": "string", "format": "ipvanyaddress"})",
                  {R"("10.0.0.1")", R"("fe80::1")"}, {R"("10.0.0.256")", R"("here")"});
}

TEST(SchemaGrammar, DatesKnowTheCalendar) {
  expect_language(R"({"type": "string", "format": "date"})",
                  {R"("2024-02-29")", R"("2000-02-29")", R"("1999-12-31")"},
                  {R"("1900-02-29")", R"("2023-02-29")", R"("2023-04-31")", R"("0000-01-01")"});
}

TEST(SchemaGrammar, IntegersAreExactlyThoseInRange) {
  const Grammar grammar = Grammar::from_schema(
      R"({"type": "integer", "exclusiveMinimum": -21, "maximum": 119.5, "multipleOf": 7})");
  for (int n = -1200; n < 1200; ++n)
    EXPECT_EQ(is_written(grammar, std::to_string(n)), n > -21 && n < 120 && n % 7 == 0) << n;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::set<std::string> reached;
  for (int walk = 0; walk < 600; ++walk)
    reached.insert(Json::parse(*fuzz::random_text(grammar, random, 99), "the output").dump());
  EXPECT_EQ(reached.size(), 20);
}

TEST(SchemaGrammar, NumbersKeepToTheirBoundsOnceParsed) {
  expect_language(R"({"type": "number", "minimum": 0.1, "exclusiveMaximum": 1})",
                  {"0.1", "0.10", "0.99999999999999"},
                  {"0.09", "1", "1.0", "0", "0.5e1", "0.99999999999999999"});
  expect_language(R"({"type": "number", "exclusiveMinimum": 0})", {"6.02e23", "1e-9"},
                  {"0", "0.0", "0e1", "-1"});
  expect_language(R"({"type": "number", "maximum": -2.5, "exclusiveMaximum": true})",
                  {"-2.51", "-30"}, {"-2.5", "-2", "3"});
}

TEST(SchemaGrammar, ConstantsMustPassTheOtherKeywords) {
  expect_language(R"({"enum": [1, 12.0, 120, "a", "abc", null, {"b": [1]}, {"b": 1}], "maximum": 99,
                      "maxLength": 2, "properties": {"b": {"type": "array"}}})",
                  {"1", "12", R"("a")", "null", R"({"b":[1]})"},
                  {"120", "2", R"("abc")", R"({"b":1})"});
}

TEST(SchemaGrammar, PropertiesComeInOrderAndOnce) {
  expect_language(R"({"type": "object", "properties": {"z": {}, "ab": {}, "a": {}, "n": false},
                      "required": ["ab"]})",
                  {R"({"ab":1})", R"({"z":1,"ab":2,"a":3})"},
                  {"{}", R"({"a":1})", R"({"ab":1,"z":1})", R"({"ab":1,"ab":1})",
                   R"({"ab":1,"n":1})", R"({"ab":1,"other":1})"});
  expect_language(R"({"type": "object", "properties": {"a": {"type": "null"}},
                      "additionalProperties": {"type": "integer"}})",
                  {R"({"a":null,"ab":1,"":2})", R"({"b":1})"},
                  {R"({"a":1})", R"({"a":null,"a":1})", R"({"\u0061":1})", R"({"b":null})"});
  expect_language(R"({"type": "object", "properties": {"a": {}, "b": {}, "c": {}},
                      "minProperties": 2, "maxProperties": 2, "required": ["c"]})",
                  {R"({"a":1,"c":1})", R"({"b":1,"c":1})"},
                  {R"({"c":1})", R"({"a":1,"b":1,"c":1})"});
  expect_language(R"({"type": "object", "propertyNames": {"enum": ["x", 1]}, "minProperties": 1})",
                  {R"({"x":1})"}, {"{}", R"({"y":1})", "{1:1}"});
}

TEST(SchemaGrammar, PropertiesAndItemsImplyAType) {
  expect_language(R"({"properties": {"a": {"items": {}}}})", {R"({"a":[1]})"}, {"1", R"({"a":1})"});
}

TEST(SchemaGrammar, ArraysHaveTuplesAndLengths) {
  expect_language(R"({"type": "array", "prefixItems": [{"const": 1}], "items": {"type": "null"},
                      "minItems": 2, "maxItems": 3})",
                  {"[1,null]", "[ 1, null, null ]"}, {"[1]", "[null,null]", "[1,null,null,null]"});
  expect_language(R"({"type": "array", "items": [{"const": 1}], "additionalItems": false})",
                  {"[]", "[1]"}, {"[1,1]"});
}

TEST(SchemaGrammar, BranchesAndReferencesCombine) {
  expect_language(R"({"$defs": {"a/b": {"type": "object", "properties": {"n": {"minimum": 2}}}},
                      "allOf": [{"$ref": "#/%24defs/a~1b"}, {"required": ["n"]}],
                      "properties": {"n": {"anyOf": [{"type": "integer"}, {"$ref": "#"}]}}})",
                  {R"({"n":2})", R"({"n":{"n":3}})"},
                  {R"({"n":1})", R"({"n":{}})", R"({"n":2.5})"});
  expect_language(R"({"type": "object", "discriminator": {"propertyName": "k"}, "oneOf": [
                        {"properties": {"k": {"const": 1}, "v": {"type": "null"}}},
                        {"properties": {"k": {"const": 2}, "v": {"type": "boolean"}}}]})",
                  {R"({"k":1,"v":null})", R"({"k":2})"}, {"{}", R"({"k":2,"v":null})"});
}

TEST(SchemaGrammar, AmbiguousRecursionStaysSmall) {
  const Grammar grammar = Grammar::from_schema(R"({"anyOf": [
      {"type": "array", "items": {"$ref": "#"}}, {"type": "array", "items": {"$ref": "#"}}]})");
  EXPECT_TRUE(is_written(grammar, std::string(40, '[') + std::string(40, ']')));
}

TEST(SchemaGrammar, RefusalsNameThePlace) {
  const std::initializer_list<std::pair<std::string, std::string>> cases{
      {"{", "json_schema is not valid JSON"},
      {"[]", "# must be a schema"},
      {R"({"type": "text"})", R"(#/type is "text", which is no type)"},
      {R"({"properties": {"a/b": {"uniqueItems": true}}})", "#/properties/a~1b/uniqueItems is not"},
      {R"({"items": {"if": {}}})", "#/items/if is not supported"},
      {R"({"not": {"type": "null"}})", "#/not is not supported"},
      {R"({"minLength": -1})", "#/minLength must be a whole number"},
      {R"({"multipleOf": 0.01})", "#/multipleOf is not supported"},
      {R"({"minProperties": 2})", "#/minProperties is not supported"},
      {R"({"$ref": "other.json"})", R"(#/$ref is "other.json")"},
      {R"({"$ref": "#/$defs/a"})", "which the schema does not have"},
      {R"({"items": {"$id": "a", "$ref": "#"}})", "#/items/$id is not supported"},
      {R"({"anyOf": [{"$ref": "#"}]})", "# refers to itself"},
      {R"({"oneOf": [{"type": "integer"}, {"type": "number"}]})",
       "branch 0 and branch 1 of #/oneOf"},
      {R"({"type": "array", "items": {"$ref": "#"}, "minItems": 1})", "nest for ever"},
      {R"({"type": "object", "required": ["a"],
           "properties": {"a": {"type": "integer", "minimum": 0.2, "maximum": 0.8}}})",
       "no value that Wick can write matches #/properties/a"},
      {string_matching(R"((a)\1)"), R"(#/pattern has the escape \1)"},
      {string_matching("a(?=b)"), "a lookahead that does not follow"},
      {string_matching(std::string(99, '(')), "groups over 32 deep"},
      {string_matching("a.{40}$"), "too complex"},
      {std::string(1 << 21, ' '), "the limit is 1048576"}};
  for (const auto& refused : cases)
    EXPECT_FAILS(Grammar::from_schema(refused.first), Value, refused.second);
}

}  // namespace
}  // namespace wick::models::schema
