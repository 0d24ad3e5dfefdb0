// Reranking, classifying, tagging and answering.
#include <wick/models.hpp>

#include <thread>

#include "text_models.hpp"
#include "tiny_families.hpp"

namespace wick::models {
namespace {

class TextTasks : public WithTextModel {
 protected:
  /// Saves a BERT that reads at most 12 tokens.
  Transformer put_model(const HeadOptions& head,
                        const std::string& more = R"("num_hidden_layers": 2)") const {
    Transformer model = tiny_model("bert", head, R"("max_position_embeddings": 12, )" + more);
    model.save_pretrained(folder);
    put("tokenizer.json", std::string(kWordTokenizer));
    return model;
  }

  /// Saves a BERT that ignores context. Output `i` is high at the tokens in `tokens[i]`.
  void put_lookup(const HeadOptions& head, const std::string& output,
                  const std::vector<std::vector<int64_t>>& tokens) const {
    const Transformer model = put_model(head);
    const NoGrad no_grad;
    for (const auto& [name, weight] : model.named_parameters())
      weight.fill_(name.ends_with("LayerNorm.weight") ? 1 : 0);
    model.get_parameter("bert.embeddings.word_embeddings.weight").copy_(eye(12, 16));
    for (int64_t i = 0; i < std::ssize(tokens); ++i) {
      for (const int64_t token : tokens[i]) model.get_parameter(output)[i][token].fill_(2);
    }
    model.save_pretrained(folder);
  }

  static Tensor pair_logits(const Transformer& model, const std::vector<int64_t>& first,
                            const std::vector<int64_t>& second) {
    const Tensor ids =
        cat({tensor({2}), tensor(first), tensor({3}), tensor(second), tensor({3})}).unsqueeze(0);
    const Tensor types =
        (arange(ids.size(1)) >= std::ssize(first) + 2).to(DType::Int64).unsqueeze(0);
    return model(ids, {.token_type_ids = types}).logits[0];
  }

  static std::string repeated(const std::string& text, int times) {
    std::string all;
    for (int i = 0; i < times; ++i) all += text;
    return all;
  }
};

TEST_F(TextTasks, ARerankerScoresEachPairInTheCallersOrderOnAnyThread) {
  const Transformer model = put_model({.labels = {"score"}});
  const auto reranker = loaded<Reranker>();
  const Tensor expected = cat({pair_logits(model, {4}, {5}), pair_logits(model, {4}, {6, 7, 5, 5}),
                               pair_logits(model, {4}, {7, 6})});
  std::array<std::vector<float>, 3> scores;
  {
    std::vector<std::jthread> threads;
    threads.reserve(scores.size());
    for (std::vector<float>& own : scores)
      threads.emplace_back([&] { own = reranker.rerank("a", {"b", "c d b b", "d c"}); });
  }
  for (const std::vector<float>& own : scores) EXPECT_THAT(tensor(own), IsNear(expected, 1e-5));
  EXPECT_THAT(reranker.rerank("a", {}), ElementsAre());
  EXPECT_FAILS(reranker.rerank("a", {"b", "\xff"}), Value,
               "the passage at index 1 is not valid UTF-8");
}

TEST_F(TextTasks, ALongPassageIsRefusedUnlessItIsToBeCutOrAveraged) {
  const Transformer model = put_model({.labels = {"score"}});
  const auto score = [&](LongTexts policy, const std::string& query = "a") {
    return tensor(Reranker::from_pretrained(folder.string(), {test_device()}, {policy})
                      .rerank(query, {repeated("b ", 8) + "c d"}));
  };
  const Tensor first = pair_logits(model, {4}, std::vector<int64_t>(8, 5));
  EXPECT_FAILS(score(LongTexts::Refuse), Value,
               "the passage at index 0, with the query, has 14 tokens");
  EXPECT_THAT(score(LongTexts::Truncate), IsNear(first, 1e-5));
  EXPECT_THAT(score(LongTexts::Average),
              IsNear(first * 0.8 + pair_logits(model, {4}, {6, 7}) * 0.2, 1e-5));
  EXPECT_FAILS(score(LongTexts::Truncate, repeated("a ", 9)), Value,
               "the query and special tokens fill them");
}

TEST_F(TextTasks, AModelWithAnotherHeadIsRefusedAndNeverGivenARandomOne) {
  put_model({Head::LanguageModel});
  EXPECT_FAILS(loaded<Reranker>(), Format, "needs a classification head to rerank");
  EXPECT_FAILS(loaded<Tagger>(), Format, "needs a token classification head");
  EXPECT_FAILS(loaded<QuestionAnswerer>(), Format, "needs a question answering head");
  EXPECT_FAILS(loaded<TextGenerator>(), Format, "an encoder of text");
  put_model({.labels = {"no", "yes"}});
  EXPECT_FAILS(loaded<Reranker>(), Value, "has 2 classes");
}

TEST_F(TextTasks, AClassifierUsesASoftmaxUnlessTheModelIsMultiLabel) {
  const std::string labels = R"("id2label": {"0": "x", "1": "y", "2": "z"})";
  const Tensor logits = put_model({Head::Classification}, labels)(tensor({{2, 4, 5, 3}})).logits[0];
  const auto best = logits.argmax().item<int64_t>();
  const std::vector<Prediction> found =
      loaded<TextClassifier>().classify({"d d d d", "a b"}, {.top_k = 2})[1];
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].label, std::string(1, "xyz"[best]));
  EXPECT_NEAR(found[0].probability, logits.softmax(0)[best].item<double>(), 1e-5);
  EXPECT_FAILS(loaded<TextClassifier>().classify({"a"}, {.candidate_labels = {"b"}}), Value,
               "need an NLI model");

  put_model({Head::Classification}, labels + R"(, "problem_type": "multi_label_classification")");
  EXPECT_NEAR(loaded<TextClassifier>().classify({"a b"})[0][0].probability,
              sigmoid(logits)[best].item<double>(), 1e-5);
  put_model({Head::Classification}, labels + R"(, "problem_type": "regression")");
  EXPECT_FAILS(loaded<TextClassifier>().classify({"a"}), Format, "no probabilities");
}

TEST_F(TextTasks, AnNliModelTakesLabelsOfTheCallersOwn) {
  const Transformer model = put_model({.labels = {"CONTRADICTION", "neutral", "ENTAILMENT"}});
  const Tensor logits = stack({pair_logits(model, {4}, {7, 5}), pair_logits(model, {4}, {7, 6})});
  const auto probabilities = [&](bool multi_label) {
    std::vector<float> by_label(2);
    const auto found =
        loaded<TextClassifier>().classify({"a"}, {5, {"b", "c"}, "d {}", multi_label});
    for (const Prediction& one : found[0]) by_label[one.index] = one.probability;
    return tensor(by_label);
  };
  EXPECT_THAT(probabilities(false), IsNear(logits.select(1, 2).softmax(0), 1e-5));
  EXPECT_THAT(probabilities(true),
              IsNear(logits.index_select(1, tensor({0, 2})).softmax(1).select(1, 1), 1e-5));
  EXPECT_FAILS(loaded<TextClassifier>().classify({"a"}, {5, {"b"}, "d"}), Value,
               "must have one {}");
}

TEST_F(TextTasks, ATaggerJoinsWordsIntoSpansOfBytesInATextOfAnyLength) {
  // "##s" has a label of its own, which a word must not take.
  put_lookup({Head::TokenClassification, {"O", "B-X", "I-X", "I-Y"}}, "classifier.weight",
             {{1, 7, 9}, {4}, {5}, {6, 8}});
  const auto tagger = loaded<Tagger>();
  const auto spans = [&](const std::string& text) {
    std::vector<std::string> found;
    const auto all = tagger.tag({"d", text});
    for (const Entity& entity : all[1]) {
      EXPECT_GT(entity.score, 0.99);
      found.push_back(entity.label + ':' + text.substr(entity.start, entity.end - entity.start));
    }
    return found;
  };
  EXPECT_THAT(spans("é as  bs a c ds b"), ElementsAre("X:as  bs", "X:a", "Y:c", "X:b"));
  EXPECT_THAT(spans(" "), ElementsAre());
  EXPECT_EQ(spans(repeated("é a bs b d ", 9)), std::vector<std::string>(9, "X:a bs b"));
}

TEST_F(TextTasks, WordsEndBetweenTheTokensOfAScriptWithoutSpaces) {
  put_lookup({Head::TokenClassification, {"O", "B-X", "I-X"}}, "classifier.weight",
             {{0, 1, 6, 7}, {4}, {5}});
  put("tokenizer.json",
      R"({"pre_tokenizer": {"type": "WhitespaceSplit"}, "model": {"type": "BPE", "merges": [],
    "vocab": {"在": 0, "。": 1, "北": 4, "京": 5, "a": 6, "b": 7}}})");
  const auto entities = loaded<Tagger>().tag({"ab在北京。"});
  ASSERT_EQ(entities[0].size(), 1);
  EXPECT_EQ(entities[0][0].start, 5);
  EXPECT_EQ(entities[0][0].end, 11);
}

TEST_F(TextTasks, ASaveKeepsTheLengthThatTheModelReads) {
  put_model({.labels = {"score"}});
  put("sentence_bert_config.json", R"({"max_seq_length": 7})");
  loaded<Reranker>().save_pretrained(folder / "copy");
  EXPECT_EQ(Reranker::from_pretrained((folder / "copy").string()).max_seq_length(), 7);
}

TEST_F(TextTasks, AHookInTheLastBlockSeesEveryToken) {
  put_model({.labels = {"score"}});
  auto reranker = loaded<Reranker>();
  int64_t tokens = 0;
  const auto hook = reranker.get_submodule("bert.encoder.layer.1.output.dense")
                        .register_forward_hook(
                            [&](const nn::Module&, const std::vector<Tensor>&, const Tensor& y) {
                              tokens = y.size(1);
                              return Tensor();
                            });
  (void)reranker.rerank("a", {"b c"});
  EXPECT_EQ(tokens, 6);
}

TEST_F(TextTasks, AnAnswerIsFoundInAnyWindowAndHasWholeWords) {
  put_lookup({Head::QuestionAnswering}, "qa_outputs.weight", {{4}, {5}});
  const auto answerer = loaded<QuestionAnswerer>();
  for (int before = 0; before < 20; ++before) {
    // The question has both marked tokens too, and must not be the answer.
    const Answer found =
        answerer.answer("a b", repeated("é ", before) + "a c bs" + repeated(" d", 9));
    EXPECT_EQ(found.text, "a c bs") << before;
    EXPECT_EQ(found.start, 3 * before);
    EXPECT_EQ(found.end, 3 * before + 6);
  }
  EXPECT_NE(answerer.answer("d", "a c b", {.max_answer_tokens = 2}).text, "a c b");
  EXPECT_FAILS(answerer.answer("a", " "), Value, "the passage has no words");
  EXPECT_FAILS(answerer.answer(repeated("a ", 9), "a"), Value,
               "the question and special tokens fill them");
}

TEST_F(TextTasks, AClassifierLearnsANewHeadAndIsSavedWhole) {
  put_model({Head::LanguageModel});
  auto classifier =
      TextClassifier::from_pretrained(folder.string(), {test_device()}, {},
                                      {.labels = {"bees", "dees"}, .generator = Generator(5)});
  classifier.train();
  optim::Adam optimizer(classifier.parameters(), {.lr = 0.01});
  for (int step = 0; step < 30; ++step) {
    optimizer.zero_grad();
    cross_entropy(classifier.forward({"b b", "a d d"}), arange(2)).backward();
    optimizer.step();
  }
  classifier.save_pretrained(folder / "tuned");
  const auto found = TextClassifier::from_pretrained((folder / "tuned").string(), {test_device()})
                         .classify({"a d d", "b b"});
  EXPECT_EQ(found[0][0].label, "dees");
  EXPECT_EQ(found[1][0].label, "bees");
  EXPECT_NEAR(found[0][0].probability, classifier.classify({"a d d"})[0][0].probability, 1e-5);
}

using PictureTasks = WithTextModel;

TEST_F(PictureTasks, ClipComparesAPictureWithSentencesInOneSpace) {
  const Transformer model = tiny_model("clip");
  model.save_pretrained(folder);
  put("tokenizer.json", std::string(kWordTokenizer));
  put("processor_config.json",
      R"({"image_processor": {"size": 8, "crop_size": 8, "do_normalize": false}})");
  const std::vector<Tensor> pictures{(arange(192).view({3, 8, 8})).to(Device::cpu(), DType::UInt8)};
  const Tensor seen = model((pictures[0] / 255).to(test_device()).unsqueeze(0)).pooler_output;
  const Tensor read = model(tensor({{2, 7, 4, 3}, {2, 7, 5, 3}})).pooler_output;
  EXPECT_THAT(loaded<ImageEmbedder>().embed(pictures), IsNear(seen, 1e-5));
  EXPECT_THAT(loaded<Embedder>().embed({"d a", "d b"}), IsNear(read, 1e-5));

  const auto classifier = ImageClassifier::from_pretrained(folder.string(), {test_device()});
  const Tensor expected = (cosine_similarity(read, seen, 1) * std::exp(2.6592)).softmax(0);
  for (const Prediction& one : classifier.classify(pictures[0], {5, {"a", "b"}, "d {}"}))
    EXPECT_NEAR(one.probability, expected[one.index].item<double>(), 1e-4);
  EXPECT_FAILS(classifier.classify(pictures[0]), Value, "give it candidate labels");
}

}  // namespace
}  // namespace wick::models
