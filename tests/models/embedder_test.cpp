#include <wick/models/embedder.hpp>

#include "text_models.hpp"

namespace wick::models {
namespace {

class Embedders : public WithTextModel {
 protected:
  void SetUp() override {
    WithTextModel::SetUp();
    put_config(kTinyBertKeys);
    put_weights(bert.state_dict());
    put("tokenizer.json", std::string(kWordTokenizer));
    put_modules("{}");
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

  [[nodiscard]] Embedder loaded_with(const EmbedderOptions& options) const {
    return Embedder::from_pretrained(folder.string(), {test_device()}, options);
  }

  Bert bert = seeded<Bert>(kTinyBert);
};

TEST_F(Embedders, WithNoPoolingInItsFilesAModelNeedsTheOption) {
  const Tensor x = states({2, 5, 4, 3});
  EXPECT_THAT(loaded_with({.pooling = Pooling::Cls}).embed({"b a"})[0], IsNear(x[0], 1e-5));
  remove_all(folder / "1_Pooling");
  EXPECT_THAT(loaded_with({.pooling = Pooling::Cls}).embed({"b a"})[0], IsNear(x[0], 1e-5));
  remove(folder / "modules.json");
  put("sentence_bert_config.json", "{}");
  EXPECT_FAILS(loaded<Embedder>(), Value, "set the option pooling");
  EXPECT_THAT(loaded_with({.pooling = Pooling::Mean}).embed({"b a"})[0], IsNear(x.mean(0), 1e-5));
  put_config(kTinyBertKeys, R"("architectures": ["BertForSequenceClassification"])");
  EXPECT_FAILS(loaded<Embedder>(), Value, "a BertForSequenceClassification is not made for");
}

TEST_F(Embedders, ALongTextIsRefusedUnlessItIsToBeCutOrAveraged) {
  put("sentence_bert_config.json", R"({"max_seq_length": 5})");
  const auto embedder = loaded<Embedder>();
  EXPECT_EQ(embedder.count_tokens("a b c d"), 6);
  EXPECT_FAILS(embedder.embed({"a b c", "a b c d"}), Value,
               "the text at index 1 has 6 tokens, but the model reads at most 5");
  EXPECT_FAILS(embedder.forward({"a b c d"}), Value, "index 0 has 6 tokens");

  const Tensor first = states({2, 4, 5, 6, 3}).mean(0);
  const Tensor last = states({2, 7, 3}).mean(0);
  EXPECT_THAT(loaded_with({.long_texts = LongTexts::Truncate}).embed({"a b c d"})[0],
              IsNear(first, 1e-5));
  EXPECT_THAT(
      loaded_with({.long_texts = LongTexts::Average}).embed({"d", "a b c d", "a b c a b c d"}),
      IsNear(stack({last, (3 * first + last) / 4, (6 * first + last) / 7}), 1e-5));
}

TEST_F(Embedders, EachWindowHasThePromptAndTheirAverageIsNormalized) {
  put_modules("{}", "Normalize");
  put("sentence_bert_config.json", R"({"max_seq_length": 5})");
  put("config_sentence_transformers.json",
      R"({"prompts": {"q": "d "}, "default_prompt_name": "q"})");
  const auto unit = [](const Tensor& x) { return x / (x * x).sum().sqrt(); };
  const Tensor sum = 2 * unit(states({2, 7, 4, 5, 3}).mean(0)) + unit(states({2, 7, 6, 3}).mean(0));
  EXPECT_THAT(loaded_with({.long_texts = LongTexts::Average}).embed({"a b c"})[0],
              IsNear(unit(sum), 1e-5));
  put("sentence_bert_config.json", R"({"max_seq_length": 3})");
  EXPECT_FAILS(loaded_with({.long_texts = LongTexts::Average}).embed({"a"}), Value, "fill them");
}

TEST_F(Embedders, EmbedAppliesNoDropoutAfterTrain) {
  auto embedder = loaded<Embedder>();
  embedder.train();
  const Tensor expected = states({2, 5, 4, 3}).mean(0);
  EXPECT_THAT(embedder.embed({"b a"})[0], IsNear(expected, 1e-5));
  EXPECT_THAT(embedder.forward({"b a"})[0], Not(IsNear(expected, 1e-3)));
}

// sentence-transformers 6 gives these widths.
TEST_F(Embedders, APoolingFlagThatIsMissingIsOff) {
  put_modules(R"({"pooling_mode_cls_token": true})");
  EXPECT_THAT(vector_of("b a"), IsNear(states({2, 5, 4, 3})[0], 1e-5));
  put_modules(R"({"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": true})");
  EXPECT_EQ(loaded<Embedder>().dimension(), 32);
}

TEST_F(Embedders, APoolingThatNamesNoModeGivesTheMean) {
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
  EXPECT_THAT(vector_of("b a"), IsNear(cat({x[0], x.amax(0)}), 1e-5));
  EXPECT_EQ(loaded<Embedder>().dimension(), 32);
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
  const auto cut = [&] {
    return loaded_with({.long_texts = LongTexts::Truncate}).embed({"a B c"})[0];
  };
  EXPECT_EQ(loaded<Embedder>().max_seq_length(), 20);
  put("tokenizer_config.json", R"({"model_max_length": 1000000000000000019884624838656})");
  EXPECT_EQ(loaded<Embedder>().max_seq_length(), 20);
  put("tokenizer_config.json", R"({"model_max_length": 4, "truncation_side": "left"})");
  EXPECT_THAT(cut(), IsNear(states({2, 1, 6, 3}).mean(0), 1e-5));

  put("tokenizer_config.json", R"({"model_max_length": 4})");
  put("sentence_bert_config.json", R"({"max_seq_length": 5, "do_lower_case": true})");
  put("config_sentence_transformers.json",
      R"({"prompts": {"q": "d "}, "default_prompt_name": "q"})");
  EXPECT_THAT(cut(), IsNear(states({2, 7, 4, 5, 3}).mean(0), 1e-5));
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
  put_modules("{}", "LSTM");
  EXPECT_FAILS(loaded<Embedder>(), Format, "sentence_transformers.models.LSTM");
  put_modules(R"({"pooling_mode": "median"})");
  EXPECT_FAILS(loaded<Embedder>(), Format, R"(pooling_mode is "median")");
  put_modules(R"({"pooling_mode_attention": true})");
  EXPECT_FAILS(loaded<Embedder>(), Format, "pooling_mode_attention");
  put_modules(R"({"pooling_mode_mean_tokens": false})");
  EXPECT_FAILS(loaded<Embedder>(), Format, "must choose a pooling mode");
  remove(folder / "modules.json");
  EXPECT_FAILS(loaded<Embedder>(), Value, "has no modules.json");
}

TEST_F(Embedders, GradientsReachTheBertUnderItsOwnNames) {
  const auto embedder = loaded<Embedder>();
  embedder.forward({"b a", "c"})[1][0].backward();
  states({2, 6, 3}).mean(0)[0].backward();
  const char* name = "embeddings.word_embeddings.weight";
  EXPECT_THAT(embedder.get_parameter(name).grad(), IsNear(bert.get_parameter(name).grad(), 1e-5));
  EXPECT_FALSE(embedder.model().training());
}

TEST_F(Embedders, ADenseModuleFollowsThePoolingAndIsSavedAgain) {
  put_modules("{}", "Dense");
  create_directory(folder / "2");
  put("2/config.json", R"({"in_features": 16, "out_features": 3, "bias": true,
                           "activation_function": "torch.nn.modules.activation.Tanh"})");
  const Tensor weight = arange(48).view({3, 16}) * 0.01;
  save({{"linear.weight", weight}, {"linear.bias", ones({3})}}, folder / "2/model.safetensors");
  const auto embedder = loaded<Embedder>();
  const Tensor expected = tanh(matmul(weight, states({2, 5, 4, 3}).mean(0)) + 1);
  EXPECT_EQ(embedder.dimension(), 3);
  EXPECT_THAT(embedder.embed({"b a"})[0], IsNear(expected, 1e-5));

  embedder.save_pretrained(folder / "copy");
  EXPECT_THAT(
      Embedder::from_pretrained((folder / "copy").string(), {test_device()}).embed({"b a"})[0],
      IsNear(expected, 1e-5));
  put("2/config.json", R"({"in_features": 8, "out_features": 3})");
  EXPECT_FAILS(loaded<Embedder>(), Format, "in_features is 8, but the module before it gives 16");
}

TEST_F(Embedders, APromptIsChosenForEachCallAndMayStayOutOfThePooling) {
  put("config_sentence_transformers.json", R"({"prompts": {"query": "c d "}, "truncate_dim": 5})");
  const Tensor x = states({2, 6, 7, 4, 3}).narrow(1, 0, 5);
  EXPECT_THAT(loaded<Embedder>().embed({"a"}, {.prompt_name = "query"})[0],
              IsNear(x.mean(0), 1e-5));
  EXPECT_FAILS(loaded<Embedder>().embed({"a"}, {.prompt_name = "passage"}), Value,
               R"(it has "query")");
  put_modules(R"({"include_prompt": false})");
  EXPECT_THAT(loaded<Embedder>().embed({"a"}, {.prompt = "c d "})[0],
              IsNear(x.narrow(0, 3, 2).mean(0), 1e-5));
}

TEST_F(Embedders, APoolingThatWasChosenIsSaved) {
  remove(folder / "modules.json");
  loaded_with({.pooling = Pooling::Max}).save_pretrained(folder / "copy");
  EXPECT_THAT(
      Embedder::from_pretrained((folder / "copy").string(), {test_device()}).embed({"b a"})[0],
      IsNear(states({2, 5, 4, 3}).amax(0), 1e-5));
}

}  // namespace
}  // namespace wick::models
