#include <wick/file.hpp>

#include "tokenizer/samples.hpp"

namespace wick::models {
namespace {

class TokenizerFolder : public WithFolder {
 protected:
  void put(const char* name, const std::string& content) { (void)write(name, content); }
  [[nodiscard]] Tokenizer load() const { return Tokenizer::from_pretrained(folder.string()); }

  void put_vocabulary(const std::string& start = "", const std::string& ending = "\n") {
    std::string lines = start;
    for (const char* token : {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", "A", "##b"})
      lines += token + ending;
    put("vocab.txt", lines);
  }
};

TEST_F(TokenizerFolder, ReadsVocabTxtHoweverItWasSaved) {
  for (const char* start : {"", "\xEF\xBB\xBF"}) {
    for (const char* ending : {"\n", "\r\n", "\r"}) {
      put_vocabulary(start, ending);
      EXPECT_EQ(load().encode("Ab [PAD] x").input_ids, (Ids{2, 4, 6, 0, 1, 3}));
      EXPECT_EQ(load().vocab_size(), 7);
    }
  }
}

TEST_F(TokenizerFolder, ABrokenVocabTxtIsNamed) {
  put_vocabulary("\xFF\xFE");
  EXPECT_FAILS(load(), Format, "vocab.txt is in UTF-16");
  put_vocabulary("b\ncaf\xE9\n");
  EXPECT_FAILS(load(), Format, "vocab.txt: line 2 is not valid UTF-8");
  put("vocab.txt", "a\n");
  EXPECT_FAILS(load(), Format, R"(no line for the unknown token "[UNK]")");
  put("vocab.txt", "[UNK]\n");
  EXPECT_FAILS(load(), Format, R"(lacks its cls_token "[CLS]")");
  put("tokenizer_config.json", R"({"tokenizer_class": "BertJapaneseTokenizer"})");
  EXPECT_FAILS(load(), Format, R"(tokenizer_class is "BertJapaneseTokenizer", and there is no)");
}

TEST_F(TokenizerFolder, TheOtherFilesAddTokensAndSetTheCase) {
  put_vocabulary();
  put("tokenizer_config.json", R"({"do_lower_case": false, "max_len": 3})");
  put("special_tokens_map.json", R"({"pad_token": {"content": "<p>"}, "cls_token": "[SEP]"})");
  put("added_tokens.json", R"({"yes": 7, "no": 8})");
  EXPECT_EQ(load().encode("A no yes<p>").input_ids, (Ids{3, 5, 8, 7, 9, 3}));
  EXPECT_EQ(load().encode("", {.padding = PaddingStrategy::MaxLength}).input_ids, (Ids{3, 3, 9}));
}

TEST_F(TokenizerFolder, ReadsVocabJsonWithMerges) {
  put("vocab.json", R"({"<s>": 0, "</s>": 1, "a": 2, "b": 3, "Ġ": 4, "ab": 5, "Ġab": 6})");
  put("config.json", R"({"model_type": "gpt2"})");
  EXPECT_FAILS(load(), Io, "has no merges.txt");
  put("merges.txt", "\xEF\xBB\xBF#version: 0.2\r\na b\r\nĠ ab\r\n\r\n");
  EXPECT_EQ(load().encode("ab ab").input_ids, (Ids{5, 6}));
  put("tokenizer_config.json", R"({"tokenizer_class": "BartTokenizer", "add_prefix_space": true})");
  EXPECT_EQ(load().encode_pair("ab", "a").input_ids, (Ids{0, 6, 1, 1, 4, 2, 1}));
  put("merges.txt", "b a");
  EXPECT_FAILS(load(), Format, R"(merges.txt: merges[0] is "b a")");
}

TEST_F(TokenizerFolder, ReadsTheVocabulariesOfFamiliesThatRunOnlyAsOnnx) {
  put_vocabulary();
  for (const char* config : {R"({"model_type": "mobilebert"})", R"({"model_type": "ernie"})"}) {
    put("config.json", config);
    EXPECT_EQ(load().encode("Ab").input_ids, (Ids{2, 4, 6, 3}));
  }
  put("vocab.json", R"({"[CLS]": 0, "[SEP]": 1, "1": 2, "11": 3})");
  put("merges.txt", "1 1");
  put("config.json", R"({"model_type": "deberta"})");
  EXPECT_EQ(load().encode("11").input_ids, (Ids{0, 3, 1}));
  put("config.json", R"({"model_type": "qwen2"})");
  EXPECT_EQ(load().encode("11").input_ids, (Ids{2, 2}));
}

TEST_F(TokenizerFolder, ReadsWhispersConfigAsItIsPublished) {
  put("vocab.json", R"({"a": 0, "<|endoftext|>": 1})");
  put("merges.txt", "");
  put("added_tokens.json", R"({"<|startoftranscript|>": 2, "<|notimestamps|>": 3})");
  put("tokenizer_config.json", R"({"tokenizer_class": "WhisperTokenizer", "add_bos_token": false,
      "add_prefix_space": false, "errors": "replace", "return_attention_mask": false,
      "pad_token": "<|endoftext|>", "additional_special_tokens": ["<|startoftranscript|>"]})");
  EXPECT_EQ(load().encode("a").input_ids, (Ids{2, 3, 0, 1}));
  load().save_pretrained(folder);
  EXPECT_EQ(load().encode("a").input_ids, (Ids{2, 3, 0, 1}));
}

TEST(TokenizerNmt, DropsControlsAndBlanksWhatIsInvisible) {
  const Tokenizer tokenizer = Tokenizer::from_json(R"({"normalizer": {"type": "Nmt"},
      "model": {"vocab": {"a": 0, " ": 1, "\u0001": 2}, "merges": []}})");
  EXPECT_EQ(tokenizer.encode("a\x01\t\uFEFF").input_ids, (Ids{0, 1, 1}));
}

TEST_F(TokenizerFolder, TheConfigOverridesTheFileAsItsClassDoes) {
  put("tokenizer.json", bert_json());
  const auto ids_with = [&](std::string_view name) {
    put("tokenizer_config.json",
        text(R"({{"tokenizer_class": "{}", "do_lower_case": false}})", name));
    return ids_of(load(), "A");
  };
  EXPECT_EQ(ids_with("BertTokenizerFast"), Ids{1});
  EXPECT_EQ(ids_with("PreTrainedTokenizerFast"), Ids{4});
  EXPECT_FAILS(ids_with("NewTokenizer"), Format, "do_lower_case is false, but tokenizer.json does");

  put("tokenizer.json", unigram_json());
  put("tokenizer_config.json", R"({"add_bos_token": true})");
  EXPECT_EQ(load().encode("a ").input_ids, (Ids{2, 1}));
  put("config.json", R"({"model_type": "t5"})");
  EXPECT_EQ(load().encode("a ").input_ids, Ids{2});
}

TEST_F(TokenizerFolder, SavesWhatLoadsTheSame) {
  const std::string input = "abc é<|end|> [SEP]中 aab!";
  for (const std::string& json : {bert_json(), gpt2_json(), unigram_json(), format_2_json()}) {
    const Tokenizer original = Tokenizer::from_json(json);
    original.save_pretrained(folder);
    const Encoding expected = original.encode_pair(input, "a", {.return_offsets = true});
    const Encoding found = load().encode_pair(input, "a", {.return_offsets = true});
    EXPECT_EQ(found.input_ids, expected.input_ids);
    EXPECT_EQ(found.token_type_ids, expected.token_type_ids);
    EXPECT_EQ(found.offsets, expected.offsets);
    EXPECT_EQ(load().decode(found.input_ids), original.decode(found.input_ids));
  }
  EXPECT_FAILS(load().save_pretrained(folder / "absent"), Io, "absent");
}

TEST_F(TokenizerFolder, SavingKeepsTheConfigAndTheChatTemplate) {
  put_vocabulary();
  put("tokenizer_config.json", R"({"do_lower_case": false, "model_max_length": 3})");
  put("chat_template.jinja", "{{ messages }}");
  const Tokenizer original = load();
  for (const char* file : {"vocab.txt", "tokenizer_config.json", "chat_template.jinja"})
    std::filesystem::remove(folder / file);
  original.save_pretrained(folder);
  EXPECT_EQ(load().encode("A a", {.truncation = TruncationStrategy::OnlyFirst}).input_ids,
            (Ids{2, 5, 3}));
  EXPECT_EQ(read_file(folder / "chat_template.jinja"), "{{ messages }}");
}

TEST(TokenizerFormat2, PutsItsPartsBackTogether) {
  const Encoding pair = Tokenizer::from_json(format_2_json()).encode_pair("a  a", "b");
  EXPECT_EQ(pair.input_ids, (Ids{4, 3, 3, 4, 4, 2, 1}));
  EXPECT_EQ(pair.token_type_ids, (Ids{0, 0, 0, 1, 1, 1, 1}));
}

TEST(TokenizerFormat2, WhatHasNoEquivalentIsRefused) {
  const auto read = [](const std::string& stages) {
    return Tokenizer::from_json(format_2_json(stages));
  };
  EXPECT_FAILS(read(R"("pre_tokenizer": {"type": "Whitespace"})"), Format, "PrefixSpace");
  EXPECT_FAILS(read(R"("normalizer": {"type": "Replace", "content": "",
                       "pattern": {"Regex": {"pattern": "a$", "syntax": "fancy_regex"}}})"),
               Format, "no anchor");
}

}  // namespace
}  // namespace wick::models
