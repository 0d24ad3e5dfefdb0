// Small tokenizers, written out as their files are.
#pragma once

#include <wick/models/tokenizer.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "support/testing.hpp"

namespace wick::models {

using Ids = std::vector<int64_t>;
using Words = std::vector<std::string>;

/// An uncased BERT. `stages` are further members, which take the place of those here.
inline std::string bert_json(const std::string& stages = R"("version": "1.0")") {
  return R"({
    "added_tokens": [{"id": 0, "content": "[PAD]", "special": true},
                     {"id": 2, "content": "[CLS]", "special": true},
                     {"id": 3, "content": "[SEP]", "special": true}],
    "normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
                   "strip_accents": null, "lowercase": true},
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
    "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": true},
    "model": {"unk_token": "[UNK]", "continuing_subword_prefix": "##",
              "max_input_chars_per_word": 6,
              "vocab": {"[PAD]": 0, "[UNK]": 1, "[CLS]": 2, "[SEP]": 3, "a": 4, "b": 5, "c": 6,
                        "ab": 7, "##b": 8, "##c": 9, "!": 10, "中": 11}}, )" +
         stages + '}';
}

/// A GPT-2 whose model has the further members `settings`. "é" is the bytes that "Ã©" spells.
inline std::string gpt2_json(const std::string& settings = R"("type": "BPE")") {
  return R"({
    "added_tokens": [{"id": 12, "content": "<|end|>", "special": true}],
    "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
    "post_processor": {"type": "ByteLevel"},
    "decoder": {"type": "ByteLevel"},
    "model": {"vocab": {"a": 0, "b": 1, "c": 2, "Ġ": 3, "Ã": 4, "©": 5, "Ā": 6, "bc": 7, "ab": 8,
                        "aa": 9, "Ġa": 10, "abc": 11},
              "merges": ["b c", "a b", "a a", "Ġ a", "ab c"], )" +
         settings + "}}";
}

/// A T5 whose model has the further members `settings`. Its only byte tokens are those of "é".
inline std::string unigram_json(const std::string& settings = R"("type": "Unigram")") {
  return R"({
    "pre_tokenizer": {"type": "Metaspace", "replacement": "▁"},
    "decoder": {"type": "Metaspace", "replacement": "▁"},
    "model": {"unk_id": 0,
              "vocab": [["<unk>", 0], ["▁", -2.5], ["▁a", -2], ["▁ab", -3], ["b", -4], ["c", -4],
                        ["bc", -2], ["<0xC3>", 0], ["<0xA9>", 0]], )" +
         settings + "}}";
}

/// A byte-level BPE in format 2.0. `stages` are further members, as for `bert_json`.
inline std::string format_2_json(const std::string& stages = R"("padding": null)") {
  return R"({
    "version": "2.0",
    "added_tokens": [{"id": 4, "content": "<s>", "special": true, "control": false}],
    "normalizer": {"type": "Replace", "content": " ",
                   "pattern": {"Regex": {"pattern": " {2,}", "syntax": "oniguruma"}}},
    "piece_normalizer": {"type": "PrefixSpace"},
    "post_processor": {"type": "TemplateProcessing", "single": [{"ids": [4]}, {"seq": "A"}],
                       "pair": [{"ids": [4]}, {"seq": "A"}, {"ids": [4, 4], "type_id": 1},
                                {"seq": "B", "type_id": 1}]},
    "decoder": {"type": "ByteLevel"},
    "model": {"type": "BPE", "byte_level": true, "vocab": {"a": 0, "b": 1, "Ġ": 2, "Ġa": 3},
              "merges": [["Ġ", "a"]]}, )" +
         stages + '}';
}

/// It has a token for each byte, whose id is that byte, and it ends each word with the byte 1.
inline Tokenizer of_bytes(const std::string& stages) {
  std::string vocab;
  for (int i = 0; i < 256; ++i) vocab += text(R"({}"<0x{:02X}>": {})", i > 0 ? "," : "", i, i);
  return Tokenizer::from_json(
      R"({"model": {"byte_fallback": true, "end_of_word_suffix": "\u0001",
                    "merges": [], "vocab": {)" +
      vocab + "}}, " + stages + '}');
}

/// What such a tokenizer gives its model. An added token shows as "#" and its place in the list.
inline Words words_of(const Tokenizer& tokenizer, std::string_view input) {
  Words words;
  std::string word;
  for (const int64_t id : tokenizer.encode(input).input_ids) {
    if (id == 1 || id >= 256) {
      words.push_back(id == 1 ? word : text("#{}", id - 256));
      word.clear();
    } else {
      word += static_cast<char>(id);
    }
  }
  return words;
}

inline Ids ids_of(const Tokenizer& tokenizer, std::string_view input) {
  return tokenizer.encode(input, {.add_special_tokens = false}).input_ids;
}

}  // namespace wick::models
