// The tasks on text, with an ONNX graph as their network.
#include <wick/models.hpp>

#include <thread>

#include "models/hub/listing.hpp"
#include "models/tasks/text_task.hpp"
#include "onnx_files.hpp"
#include "text_models.hpp"

namespace wick::models {
namespace {

using onnx::Net;

/// The tokenizer's ids are 2 for [CLS], 3 for [SEP], and 4 to 7 for "a" to "d".
class OnnxTasks : public WithTextModel {
 protected:
  void SetUp() override {
    WithTextModel::SetUp();
    put("tokenizer.json", std::string(kWordTokenizer));
    put_config(R"("model_type": "novel", "max_position_embeddings": 12)");
  }

  /// "states" has the pair (id, 1) for each token.
  static Net lookup(const onnx::Names& sizes = {"batch", "tokens"}, DType ids = DType::Int64) {
    Net net;
    net.input("input_ids", sizes, ids)
        .store("table", stack({arange(12), ones({12}, {DType::Int64})}, 1).to(DType::Float32))
        .store("tokens_axis", tensor({1}))
        .store("last_axis", tensor({2}))
        .node("Gather", {"table", "input_ids"}, {"states"});
    return net;
  }

  /// "masked" is "states", with zeros at the padding.
  static Net masked(const onnx::Names& sizes = {"batch", "tokens"}, DType ids = DType::Int64) {
    Net net = lookup(sizes, ids);
    net.input("attention_mask", sizes, ids)
        .node("Cast", {"attention_mask"}, {"floats"}, {{"to", 1}})
        .node("Unsqueeze", {"floats", "last_axis"}, {"mask"})
        .node("Mul", {"states", "mask"}, {"masked"});
    return net;
  }

  /// Its output has the sum of each row's ids, and their count.
  static Net summed(Net net, const std::string& of, const std::string& output = "logits") {
    return net.node("ReduceSum", {of, "tokens_axis"}, {output}, {{"keepdims", 0}}).output(output);
  }

  static Net states_as(const std::string& name) {
    return masked().node("Identity", {"masked"}, {name}).output(name);
  }

  std::string put_net(const Net& net, const std::string& file = "model.onnx") const {
    std::filesystem::create_directories((folder / file).parent_path());
    return write(file, net.file()).string();
  }

  void put_mean_pooling(const std::string& more_modules = "") const {
    std::filesystem::create_directories(folder / "1_Pooling");
    put("1_Pooling/config.json", R"({"pooling_mode": "mean"})");
    put("modules.json", R"([{"path": "", "type": "sentence_transformers.models.Transformer"},
        {"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"})" +
                            more_modules + "]");
  }

  /// Expects the sums and the counts of texts of three lengths, and returns how they were batched.
  BatchRules check_sums(const Net& net) const {
    const auto classifier = TextClassifier::from_pretrained(put_net(net));
    EXPECT_THAT(classifier.forward({"a", "b c d", "d", "a b"}),
                HasValues({9, 3, 23, 5, 12, 3, 14, 4}));
    return network_of(classifier).batch_rules();
  }
};

TEST_F(OnnxTasks, AFamilyThatWickLacksEmbedsWithItsPoolingOnAnyThread) {
  put_net(states_as("last_hidden_state"), "onnx/model.onnx");
  put_weights({{"unused", ones({1})}});
  EXPECT_FAILS(Embedder::from_pretrained(folder.string()), Value, "set the option pooling");
  put_mean_pooling();
  EXPECT_EQ(modality(folder.string()), Modality::Text);
  const auto embedder = Embedder::from_pretrained(folder.string());
  EXPECT_EQ(embedder.dimension(), 2);
  EXPECT_EQ(embedder.embed({}).shape(), Shape({0, 2}));
  const auto check = [&] { EXPECT_THAT(embedder.embed({"a", "a d"}), HasValues({3, 1, 4, 1})); };
  std::thread other(check);
  check();
  other.join();
  EXPECT_THAT(embedder.embed({"d"}, {.prompt = "a "}), HasValues({4, 1}));
  EXPECT_FAILS(embedder.embed({"a a a a a a a a a a a"}), Value, "reads at most 12");
}

TEST_F(OnnxTasks, AVariantRunsOnlyByItsNameAndFindsTheFolderAbove) {
  const std::string file = put_net(states_as("token_embeddings"), "onnx/model_quantized.onnx");
  put_mean_pooling();
  put_config(kTinyBertKeys);
  EXPECT_FAILS(Embedder::from_pretrained(folder.string()), Io, R"("onnx/model_quantized.onnx")");
  put_config(R"("model_type": "novel")");
  EXPECT_FAILS(Embedder::from_pretrained(folder.string()), Io, R"("onnx/model_quantized.onnx")");
  EXPECT_THAT(Embedder::from_pretrained(file).embed({"a"}), HasValues({3, 1}));
  put("onnx/tokenizer.json", std::string(kWordTokenizer));
  EXPECT_THAT(Embedder::from_pretrained(file).embed({"a"}), HasValues({3, 1}));
  EXPECT_EQ(Tokenizer::from_pretrained(file).vocab_size(), 10);
  EXPECT_FAILS(Embedder::from_pretrained(put_net(lookup(), "a/b/c.onnx")), Io, "has no tokenizer");
}

TEST_F(OnnxTasks, AFamilyThatWickHasRunsItsOwnWeightsUnlessItsCodeIsCustom) {
  put_net(states_as("last_hidden_state"));
  seeded<Bert>(kTinyBert).save_pretrained(folder / "own");
  std::filesystem::copy(folder / "own/model.safetensors", folder);
  put_config(kTinyBertKeys);
  const auto width = [&](const std::filesystem::path& name) {
    return Embedder::from_pretrained(name.string(), {}, {Pooling::Mean}).dimension();
  };
  EXPECT_EQ(width(folder), 16);
  EXPECT_EQ(width(folder / "model.onnx"), 2);
  EXPECT_FAILS(Transformer::from_pretrained((folder / "model.onnx").string()), Value, "wick run");
  put_config(kTinyBertKeys, R"("auto_map": {"AutoModel": "modeling.Own"})");
  EXPECT_EQ(width(folder), 2);
}

TEST_F(OnnxTasks, AGraphThatPoolsNeedsNoPooling) {
  const std::string file =
      put_net(summed(states_as("token_embeddings"), "masked", "sentence_embedding"));
  EXPECT_THAT(Embedder::from_pretrained(file).embed({"a"}), HasValues({9, 3}));
  EXPECT_THAT(Embedder::from_pretrained(file, {}, {Pooling::Cls}).embed({"a"}), HasValues({2, 1}));
  put_net(summed(masked(), "masked", "output_0"));
  EXPECT_THAT(Embedder::from_pretrained(file).embed({"a"}), HasValues({9, 3}));
  EXPECT_FAILS(Embedder::from_pretrained(file, {}, {Pooling::Cls}), Value, "pools its tokens");
  put_net(summed(states_as("output_0"), "masked", "pooler_output"));
  EXPECT_FAILS(Embedder::from_pretrained(file), Value, "set the option pooling");
  put_net(summed(masked(), "masked"));
  EXPECT_FAILS(Embedder::from_pretrained(file), Format, R"(it gives "logits" of [1, 2])");
}

TEST_F(OnnxTasks, ABatchNeverChangesATextsResult) {
  EXPECT_TRUE(check_sums(summed(masked(), "masked")).mixes_lengths);
  for (const Net& sees_padding : {lookup(), masked()}) {
    const BatchRules rules = check_sums(summed(sees_padding, "states"));
    EXPECT_FALSE(rules.mixes_lengths);
    EXPECT_GT(rules.most_rows, 1);
  }
  // As under dynamic quantization, each row's result depends on the largest value in the batch.
  Net coupled = masked();
  coupled.node("ReduceMax", {"masked"}, {"largest"}).node("Div", {"masked", "largest"}, {"scaled"});
  const auto classifier = TextClassifier::from_pretrained(put_net(summed(coupled, "scaled")));
  EXPECT_THAT(classifier.forward({"a", "d"})[0], HasValues({2.25, 0.75}));
}

TEST_F(OnnxTasks, FixedSizesAndNarrowIntegersAreFed) {
  EXPECT_EQ(check_sums(summed(masked({"3", "8"}, DType::Int32), "masked")).most_rows, 3);
  EXPECT_EQ(TextClassifier::from_pretrained(folder.string()).max_seq_length(), 8);
  EXPECT_EQ(check_sums(summed(lookup({"1", "tokens"}), "states")).most_rows, 1);
  EXPECT_FAILS(check_sums(summed(lookup({"1", "8"}), "states")), Format, "no attention_mask");
  EXPECT_FAILS(check_sums(summed(masked(), "masked").input("pixels", {"1", "3"})), Format,
               R"(has the input "pixels")");
}

TEST_F(OnnxTasks, ARerankerGivesTypesPositionsAndAnEmptyCache) {
  Net net = lookup();
  net.input("token_type_ids", {"batch", "tokens"}, DType::Int64)
      .store("token_type_ids", zeros({1, 1}, {DType::Int64}))
      .input("scale", {"1"})
      .store("scale", ones({1}))
      .input("position_ids", {"batch", "tokens"}, DType::Int64)
      .input("past_key_values.0.key", {"batch", "2", "past", "4"})
      .node("Mul", {"token_type_ids", "position_ids"}, {"second"})
      .node("Cast", {"second"}, {"floats"}, {{"to", 1}});
  const std::string file = put_net(summed(net, "floats", "scores"));
  // The passage and its [SEP] have the positions from 3 on, and with RoBERTa's from 5 on.
  EXPECT_EQ(Reranker::from_pretrained(file).rerank("a", {"b", "b c"}), (std::vector<float>{7, 12}));
  put_config(R"("model_type": "camembert", "max_position_embeddings": 12)");
  const auto reranker = Reranker::from_pretrained(file);
  EXPECT_EQ(reranker.rerank("a", {"b"}), std::vector<float>{11});
  EXPECT_EQ(reranker.max_seq_length(), 10);
}

TEST_F(OnnxTasks, AClassifierTakesItsLabelsFromTheConfig) {
  const std::string file = put_net(summed(masked(), "masked"));
  EXPECT_THAT(TextClassifier::from_pretrained(file).labels(),
              testing::ElementsAre("LABEL_0", "LABEL_1"));
  put_config(R"("id2label": {"0": "sum", "1": "count"})");
  EXPECT_EQ(TextClassifier::from_pretrained(file).classify({"a"})[0][0].label, "sum");
  EXPECT_FAILS(Reranker::from_pretrained(file), Value, "has 2 classes");
  EXPECT_FAILS(Tagger::from_pretrained(file), Format, "[texts, tokens, 2 classes as in id2label]");
  put_config(R"("id2label": {"0": "x", "1": "y", "2": "z"})");
  EXPECT_FAILS(TextClassifier::from_pretrained(file), Format, "3 classes as in id2label");
  put_config(R"("vocab_size": 2)");
  EXPECT_FAILS(Tagger::from_pretrained(put_net(states_as("logits"))), Format, "to tag texts");
}

TEST_F(OnnxTasks, ATaggerAndAnAnswererFindSpans) {
  put_config(R"("id2label": {"0": "LATE", "1": "O"})");
  Net net = masked();
  net.store("scale", tensor({1.0, 5.5})).node("Mul", {"masked", "scale"}, {"logits"});
  const auto entities =
      Tagger::from_pretrained(put_net(net.output("logits"))).tag({"a c d b", "a"});
  ASSERT_EQ(entities[0].size(), 1);
  EXPECT_EQ(std::tuple(entities[0][0].label, entities[0][0].start, entities[0][0].end),
            std::tuple("LATE", 2, 5));
  EXPECT_TRUE(entities[1].empty());

  Net spans = masked();
  for (const char* name : {"start_logits", "end_logits"})
    spans.node("ReduceSum", {"masked", "last_axis"}, {name}, {{"keepdims", 0}}).output(name);
  EXPECT_EQ(QuestionAnswerer::from_pretrained(put_net(spans)).answer("a", "b d c").text, "d");
}

TEST_F(OnnxTasks, TheGraphIsAModuleButNoTransformer) {
  const std::string file = put_net(summed(masked(), "masked"));
  auto classifier = TextClassifier::from_pretrained(file, {.dtype = DType::Float64});
  const Tensor logits = classifier.forward({"a a"});
  EXPECT_EQ(logits.dtype(), DType::Float64);
  logits.sum().backward();
  EXPECT_THAT(classifier.get_parameter("table").grad()[4], HasValues({2, 2}));
  onnx::Model graph = onnx::Model::load(file);
  EXPECT_NO_THROW(graph.load_state_dict(classifier.state_dict()));
  EXPECT_FAILS(classifier.model(), Value, "has no Transformer");
  EXPECT_FAILS(classifier.save_pretrained(folder / "saved"), Value, "has no Transformer");
  EXPECT_FALSE(exists(folder / "saved"));
  EXPECT_FAILS(classifier.quantize(), Value, "does not quantize");
  EXPECT_FAILS(nn::add_lora(classifier, {.target_modules = {"query"}}), Value, "no linear layer");
  EXPECT_FAILS(TextClassifier::from_pretrained(file, {.quantize = DType::Int8}), Value,
               "does not quantize");
  EXPECT_FAILS(TextClassifier::from_pretrained(file, {}, {}, {.labels = {"x"}}), Value, "new head");
}

TEST(OnnxDownload, FetchesOneNetworkWithTheSettingsOfItsFolder) {
  Listing listing{{"config.json", {}},     {"spm.model", {}},      {"model.safetensors", {}},
                  {"onnx/model.onnx", {}}, {"onnx/int8.onnx", {}}, {"other/config.json", {}},
                  {"other/vocab.txt", {}}, {"other/net.onnx", {}}};
  const auto files = [&](const std::string& named, bool is_built_in) {
    return needed_files(listing, {true, [](const std::string& /*path*/) { return false; },
                                  [](const std::string& path) { return Json::parse("{}", path); },
                                  named, [=](const Json& /*config*/) { return is_built_in; }});
  };
  using testing::ElementsAre;
  EXPECT_THAT(files("", true), ElementsAre("config.json", "spm.model", "model.safetensors"));
  EXPECT_THAT(files("", false), ElementsAre("config.json", "spm.model", "onnx/model.onnx"));
  EXPECT_THAT(files("onnx/int8.onnx", true),
              ElementsAre("config.json", "spm.model", "onnx/int8.onnx"));
  EXPECT_THAT(files("other/net.onnx", true),
              ElementsAre("other/config.json", "other/vocab.txt", "other/net.onnx"));
  EXPECT_FAILS(files("onnx/int4.onnx", true), Format, R"("onnx/int8.onnx")");
  listing.erase("model.safetensors");
  EXPECT_EQ(files("", true).back(), "onnx/model.onnx");
  listing.erase("onnx/model.onnx");
  EXPECT_FAILS(files("", true), Format, R"("onnx/int8.onnx")");
}

}  // namespace
}  // namespace wick::models
