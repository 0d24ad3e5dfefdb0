#include "models/hub/json.hpp"
#include "tokenizer/samples.hpp"

namespace wick::models {
namespace {

using TokenizerFile = WithFolder;

TEST_F(TokenizerFile, IsReadByItsPathOrItsFolder) {
  EXPECT_FAILS(Tokenizer::from_pretrained(folder.string()), Io, "has no tokenizer.json");
  EXPECT_EQ(
      Tokenizer::from_file(write("tokenizer.json", "\xEF\xBB\xBF" + bert_json())).vocab_size(), 12);
  EXPECT_EQ(Tokenizer::from_pretrained(folder.string()).vocab_size(), 12);
  EXPECT_FAILS(Tokenizer::from_file(write("config.json", "{}")), Format,
               "config.json: model is missing");
  EXPECT_FAILS(Tokenizer::from_json("\xFF\xFE{"), Format, "UTF-16");
}

TEST_F(TokenizerFile, WhatWickLacksIsRefusedByName) {
  const auto read = [](const std::string& stages) {
    return Tokenizer::from_json(bert_json(stages));
  };
  EXPECT_FAILS(read(R"("model": {"type": "WordLevel"})"), Format, R"(model.type is "WordLevel")");
  EXPECT_FAILS(read(R"("model": {"vocab": {}})"), Format, "those of WordLevel");
  EXPECT_FAILS(read(R"("normalizer": {"type": "Sequence", "normalizers": [{"type": "Odd"}]})"),
               Format, R"(normalizer.normalizers[0].type is "Odd")");
  EXPECT_FAILS(read(R"("pre_tokenizer": {"type": "UnicodeScripts"})"), Format, "UnicodeScripts");
  EXPECT_FAILS(read(R"("decoder": {"type": "CTC"})"), Format, "CTC");
  EXPECT_FAILS(read(R"("version": "3.0")"), Format, "version");
  EXPECT_FAILS(Tokenizer::from_json(gpt2_json(R"("dropout": 0.1)")), Format, "dropout is 0.1");
  EXPECT_NO_THROW((void)Tokenizer::from_json(gpt2_json(R"("dropout": 0.0)")));
}

TEST_F(TokenizerFile, ABrokenVocabularyIsNamed) {
  const auto read = [](const std::string& model) { return Tokenizer::from_json(gpt2_json(model)); };
  EXPECT_FAILS(read(R"("merges": ["a a", "c a"])"), Format,
               R"(merges[1] is "c a", but "ca" is not)");
  EXPECT_FAILS(read(R"("merges": ["a b c"])"), Format, "must be two tokens");
  EXPECT_FAILS(read(R"("vocab": {"a": -1})"), Format, "model.vocab.a is -1");
  EXPECT_FAILS(read(R"("vocab": {"a": 0, "a": 1})"), Format, "already has an id");
  EXPECT_FAILS(read(R"("vocab": {"a": 0, "b": 0})"), Format,
               R"(b is 0, which is also the id of "a")");
}

TEST_F(TokenizerFile, HasLimits) {
  EXPECT_FAILS(of_bytes(R"("padding": {"strategy": {"Fixed": 1000000000000}})"), Format,
               "16777216");
  EXPECT_FAILS(of_bytes(R"("added_tokens": [{"content": ")" + std::string(4097, 'a') + R"("}])"),
               Format, "4096 bytes");
  std::string steps = R"({"type": "Fuse"})";
  for (int i = 0; i < 256; ++i) steps += R"(, {"type": "Fuse"})";
  EXPECT_FAILS(of_bytes(R"("decoder": {"type": "Sequence", "decoders": [)" + steps + "]}"), Format,
               "256 steps");
}

TEST_F(TokenizerFile, CutOffAnywhereIsRefused) {
  for (const std::string& json : {bert_json(), gpt2_json()}) {
    for (std::size_t size = 0; size < json.size(); ++size)
      EXPECT_FAILS(Tokenizer::from_json(json.substr(0, size)), Format, "not valid JSON");
  }
}

TEST_F(TokenizerFile, WithABitFlippedWorksOrIsRefused) {
  int refused = 0;
  for (const std::string& good : {bert_json(), gpt2_json(), unigram_json(), format_2_json()}) {
    for (std::size_t i = 0; i < good.size() * 3; ++i) {
      std::string json = good;
      json[i / 3] = static_cast<char>(json[i / 3] ^ "\x01\x08\x80"[i % 3]);
      try {
        const Tokenizer tokenizer = Tokenizer::from_json(json);
        (void)tokenizer.decode(tokenizer.encode_pair("abc é<|end|>", "[SEP]中 aa!").input_ids);
      } catch (const Error& error) {
        EXPECT_EQ(error.kind(), ErrorKind::Format) << error.what();
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(JsonTree, TheLastOfRepeatedKeysCountsAndMembersAreSorted) {
  const Json json = Json::parse(R"({"b": 1, "a": [2.5, {}], "b": 18446744073709551615})", "j");
  EXPECT_EQ(json.dump(), R"({"a":[2.5,{}],"b":18446744073709551615})");
  std::string keys;
  json.each_member([&](const std::string& key, const Json& /*value*/) { keys += key; });
  json.each_member_as_written([&](std::string_view key, const Json& /*value*/) { keys += key; });
  EXPECT_EQ(keys, "abbab");
  EXPECT_FAILS(json["b"].integer(), Format, "too large");
  EXPECT_FAILS(json["a"].at(2), Format, "a list of at least 3 items");
  EXPECT_FAILS(json["a"].at(1)["x"]["y"].view(), Format, "j: a[1].x.y is missing");
}

}  // namespace
}  // namespace wick::models
