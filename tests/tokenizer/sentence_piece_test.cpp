// Tokenizers whose only vocabulary is a SentencePiece model file.
#include <protozero/pbf_writer.hpp>

#include "tokenizer/samples.hpp"

namespace wick::models {
namespace {

class SentencePieceFolder : public WithFolder {
 protected:
  static constexpr int kUnknown = 2, kControl = 3, kUserDefined = 4, kByte = 6;

  /// The ids are those of <unk>, <s>, </s>, ▁a, b, ▁, a, ▁ab, and then of `more`. Scores fall.
  void put_model(const char* name, const std::vector<std::pair<std::string, int>>& more = {},
                 int model_type = 1) const {
    std::vector<std::pair<std::string, int>> tokens{{"<unk>", kUnknown},
                                                    {"<s>", kControl},
                                                    {"</s>", kControl},
                                                    {"▁a", 1},
                                                    {"b", 1},
                                                    {"▁", 1},
                                                    {"a", 1},
                                                    {"▁ab", 1}};
    tokens.insert(tokens.end(), more.begin(), more.end());
    std::string bytes;
    protozero::pbf_writer model(bytes);
    float score = -10;
    for (const auto& [content, type] : tokens) {
      protozero::pbf_writer piece(model, 1);
      piece.add_string(1, content);
      piece.add_float(2, --score);
      if (type != 1) piece.add_int32(3, type);
    }
    {
      protozero::pbf_writer trainer(model, 2);
      trainer.add_int32(3, model_type);
      trainer.add_bool(35, model_type == 2);
    }
    (void)write(name, bytes);
  }

  [[nodiscard]] Tokenizer load(const std::string& config) const {
    (void)write("tokenizer_config.json", config);
    return Tokenizer::from_pretrained(folder.string());
  }
};

TEST_F(SentencePieceFolder, WithNoClassItIsSentencePiecesOwn) {
  put_model("spiece.model");
  const Tokenizer plain = load("{}");
  EXPECT_EQ(plain.encode("  ab  b ?? ").input_ids, (Ids{7, 5, 4, 5, 0}));
  EXPECT_EQ(plain.decode(Ids{1, 7, 3, 2}), "ab a");
  EXPECT_FAILS(load(R"({"tokenizer_class": "MBartTokenizer"})"), Format, "no tokenizer.json");
}

TEST_F(SentencePieceFolder, EachClassHasItsIdsAndItsTemplate) {
  put_model("sentencepiece.bpe.model", {{"[CLS]", kControl}, {"[SEP]", kControl}});
  const auto ids = [&](std::string_view name, const char* first) {
    return load(text(R"({{"tokenizer_class": "{}", "extra_ids": 2}})", name))
        .encode_pair(first, "a")
        .input_ids;
  };
  EXPECT_EQ(ids("T5Tokenizer", "ab<extra_id_0>"), (Ids{7, 11, 2, 3, 2}));
  EXPECT_EQ(ids("XLMRobertaTokenizer", "ab?<mask>"), (Ids{0, 8, 3, 11, 2, 2, 4, 2}));
  EXPECT_EQ(ids("CamembertTokenizer", "ab?"), (Ids{5, 11, 3, 6, 6, 7, 6}));
  EXPECT_EQ(ids("AlbertTokenizer", "ÁB"), (Ids{8, 7, 9, 3, 9}));
  EXPECT_EQ(ids("DebertaV2Tokenizer", "aB[MASK]"), (Ids{8, 3, 0, 10, 9, 3, 9}));
}

TEST_F(SentencePieceFolder, BpeMergesByScoreAndIsSavedAsTokenizerJson) {
  put_model("tokenizer.model", {{"<0x3F>", kByte}, {"<turn>", kUserDefined}}, 2);
  const Tokenizer llama = load(R"({"tokenizer_class": "LlamaTokenizer"})");
  const Ids expected{1, 7, 8, 9, 4, 3};
  EXPECT_EQ(llama.encode("ab?<turn>b a").input_ids, expected);
  EXPECT_EQ(llama.decode(expected), "ab?<turn>b a");
  llama.save_pretrained(folder);
  EXPECT_EQ(Tokenizer::from_file(folder / "tokenizer.json").encode("ab?<turn>b a").input_ids,
            expected);
}

TEST_F(SentencePieceFolder, ABrokenFileIsNamed) {
  put_model("spm.model", {}, 3);
  EXPECT_FAILS(load("{}"), Format, "neither Unigram nor BPE");
  put_model("spm.model", {{"\xFF", 1}});
  EXPECT_FAILS(load("{}"), Format, "token 8 is empty, or is not UTF-8");
  (void)write("spm.model", "\x0A\x7F");
  EXPECT_FAILS(load("{}"), Format, "spm.model as a SentencePiece model: it is cut off");
}

}  // namespace
}  // namespace wick::models
