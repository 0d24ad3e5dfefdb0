#include <wick/models/embedder.hpp>

#include "text_models.hpp"

namespace wick::models {
namespace {

// The file pads and truncates, as MiniLM's does, and the embedder must do neither its way.
constexpr std::string_view kWordTokenizer = R"({
  "truncation": {"direction": "Right", "max_length": 3, "strategy": "LongestFirst", "stride": 0},
  "padding": {"strategy": {"Fixed": 9}, "direction": "Right", "pad_id": 0, "pad_type_id": 0,
              "pad_token": "[PAD]"},
  "pre_tokenizer": {"type": "BertPreTokenizer"},
  "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
  "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 9, "vocab": {"[PAD]": 0, "[UNK]": 1, "[CLS]": 2,
            "[SEP]": 3, "a": 4, "b": 5, "c": 6, "d": 7}}})";

class Embedders : public WithTextModel {
 protected:
  void SetUp() override {
    WithTextModel::SetUp();
    put_config(kTinyBertKeys);
    put_weights(bert.state_dict());
    put("tokenizer.json", std::string(kWordTokenizer));
  }

  /// `last` is the type of a module that follows the pooling.
  void put_modules(const std::string& pooling, const std::string& last = "",
                   const std::string& inner = "") const {
    const auto module = [](const std::string& path, const std::string& type) {
      return R"({"path": ")" + path + R"(", "type": "sentence_transformers.models.)" + type + "\"}";
    };
    put("modules.json", '[' + module(inner, "Transformer") + ',' + module("1_Pooling", "Pooling") +
                            (last.empty() ? "" : ',' + module("2", last)) + ']');
    create_directory(folder / "1_Pooling");
    put("1_Pooling/config.json", pooling);
  }

  /// [tokens, width].
  [[nodiscard]] Tensor states(const std::vector<int64_t>& ids) const {
    return bert(tensor(ids).unsqueeze(0)).last_hidden_state[0];
  }

  /// From a batch in which it is padded.
  [[nodiscard]] Tensor vector_of(const std::string& text) const {
    return loaded<Embedder>().embed({text, "a b c d a b c d"})[0];
  }

  Bert bert = seeded<Bert>(kTinyBert);
};

TEST_F(Embedders, APlainBertGivesTheMean) {
  EXPECT_THAT(vector_of("b a"), IsNear(states({2, 5, 4, 3}).mean(0), 1e-5));
  EXPECT_THAT(vector_of(""), IsNear(states({2, 3}).mean(0), 1e-5));
  EXPECT_EQ(loaded<Embedder>().embed({}).shape(), Shape({0, 16}));
}

TEST_F(Embedders, EachPoolingSeesOnlyTheTextsOwnTokens) {
  const Tensor x = states({2, 5, 4, 3});
  const Tensor weighted = (x[0] + 2 * x[1] + 3 * x[2] + 4 * x[3]) / 10;
  put_modules(R"({"pooling_mode": ["lasttoken", "weightedmean", "mean_sqrt_len_tokens"]})");
  EXPECT_THAT(vector_of("b a"), IsNear(cat({x[3], weighted, x.sum(0) / 2}), 1e-5));
  put_modules(R"({"pooling_mode_max_tokens": true, "pooling_mode_cls_token": true})");
  EXPECT_THAT(vector_of("b a"), IsNear(cat({x[0], x.amax(0), x.mean(0)}), 1e-5));
  EXPECT_EQ(loaded<Embedder>().dimension(), 48);
  put_modules(R"({"pooling_mode": "cls"})", "Normalize");
  EXPECT_THAT(vector_of("b a"), IsNear(x[0] / (x[0] * x[0]).sum().sqrt(), 1e-5));
}

TEST_F(Embedders, ManyTextsComeBackInTheirOrder) {
  std::vector<std::string> texts(90);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    for (std::size_t word = 0; word < i * 7 % 19; ++word) texts[i] += {"abcd"[(i + word) % 4], ' '};
  }
  const auto embedder = loaded<Embedder>();
  const Tensor vectors = embedder.embed(texts);
  EXPECT_FALSE(vectors.requires_grad());
  for (int i = 0; i < 90; i += 7)
    EXPECT_THAT(vectors[i], IsNear(embedder.embed({texts[i]})[0], 1e-5));
}

TEST_F(Embedders, FollowsTheLengthTheCaseAndThePrompt) {
  EXPECT_EQ(loaded<Embedder>().max_seq_length(), 20);
  put("tokenizer_config.json", R"({"model_max_length": 1000000000000000019884624838656})");
  EXPECT_EQ(loaded<Embedder>().max_seq_length(), 20);
  put("tokenizer_config.json", R"({"model_max_length": 4, "truncation_side": "left"})");
  EXPECT_THAT(vector_of("a B c"), IsNear(states({2, 1, 6, 3}).mean(0), 1e-5));

  put("tokenizer_config.json", R"({"model_max_length": 4})");
  put_modules("{}");
  put("sentence_bert_config.json", R"({"max_seq_length": 5, "do_lower_case": true})");
  put("config_sentence_transformers.json",
      R"({"prompts": {"q": "d "}, "default_prompt_name": "q"})");
  EXPECT_THAT(vector_of("a B c"), IsNear(states({2, 7, 4, 5, 3}).mean(0), 1e-5));
  put_modules(R"({"include_prompt": false})");
  EXPECT_FAILS(loaded<Embedder>(), Format, "include_prompt is false");
}

TEST_F(Embedders, TheTransformerMayHaveAFolderOfItsOwn) {
  create_directory(folder / "0_BERT");
  for (const char* file : {"config.json", "model.safetensors", "tokenizer.json"})
    rename(folder / file, folder / "0_BERT" / file);
  put_modules("{}", "", "0_BERT");
  EXPECT_THAT(vector_of("a"), IsNear(states({2, 4, 3}).mean(0), 1e-5));
  put_modules("{}", "", "0_BERT/../0_BERT");
  EXPECT_FAILS(loaded<Embedder>(), Format, "inside the model's folder");
}

TEST_F(Embedders, RefusesByNameWhatItLacks) {
  EXPECT_FAILS(loaded<Embedder>().embed({"a", "b\xff"}), Value, "index 1 is not valid UTF-8");
  put_modules("{}", "Dense");
  EXPECT_FAILS(loaded<Embedder>(), Format, "sentence_transformers.models.Dense");
  put_modules(R"({"pooling_mode": "median"})");
  EXPECT_FAILS(loaded<Embedder>(), Format, R"(pooling_mode is "median")");
  put_modules(R"({"pooling_mode_attention": true})");
  EXPECT_FAILS(loaded<Embedder>(), Format, "pooling_mode_attention");
  put_modules(R"({"pooling_mode_mean_tokens": false})");
  EXPECT_FAILS(loaded<Embedder>(), Format, "must choose a pooling mode");
  remove(folder / "modules.json");
  EXPECT_FAILS(loaded<Embedder>(), Io, "has no modules.json");
}

TEST_F(Embedders, GradientsReachTheBertUnderItsOwnNames) {
  const auto embedder = loaded<Embedder>();
  embedder.forward({"b a", "c"})[1][0].backward();
  states({2, 6, 3}).mean(0)[0].backward();
  const char* name = "embeddings.word_embeddings.weight";
  EXPECT_THAT(embedder.get_parameter(name).grad(), IsNear(bert.get_parameter(name).grad(), 1e-5));
  EXPECT_FALSE(embedder.model().training());
}

}  // namespace
}  // namespace wick::models
