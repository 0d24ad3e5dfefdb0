#include <thread>

#include "text_models.hpp"

namespace wick::models {
namespace {

TEST(Bert, PaddingChangesNothing) {
  const auto bert = seeded<Bert>(kTinyBert);
  const BertOutput alone = bert(tensor({{2, 5, 3}}));
  const Tensor ids = tensor({{2, 5, 3, 0, 0}, {2, 6, 7, 8, 3}});
  const BertOutput padded = bert(ids, {.attention_mask = ids != 0});
  EXPECT_THAT(padded.last_hidden_state[0].narrow(0, 0, 3),
              IsNear(alone.last_hidden_state[0], 1e-5));
  EXPECT_THAT(padded.pooler_output[0], IsNear(alone.pooler_output[0], 1e-5));
  EXPECT_THAT(bert(ids).pooler_output[0], Not(IsNear(alone.pooler_output[0], 1e-2)));
}

TEST(Bert, TypesAndPositionsStartAtZero) {
  const auto bert = seeded<Bert>(kTinyBert);
  const Tensor ids = tensor({{2, 5, 3}});
  const auto plain = IsNear(bert(ids).last_hidden_state);
  EXPECT_THAT(bert(ids, {{}, ids * 0, tensor({{0, 1, 2}})}).last_hidden_state, plain);
  EXPECT_THAT(bert(ids, {.token_type_ids = tensor({{0, 0, 1}})}).last_hidden_state, Not(plain));
  EXPECT_THAT(bert(ids, {.position_ids = tensor({{1, 2, 3}})}).last_hidden_state, Not(plain));
}

TEST(Bert, DropsOutInTrainingAndLeavesThePaddingRowAlone) {
  auto bert = seeded<Bert>(kTinyBert);
  const Tensor ids = tensor({{2, 5, 0}});
  bert.train();
  EXPECT_NE(bits_of(bert(ids).pooler_output), bits_of(bert(ids).pooler_output));
  bert(ids).pooler_output.sum().backward();
  const Tensor rows = bert.get_parameter("embeddings.word_embeddings.weight").grad();
  EXPECT_THAT((rows != 0).any(1).nonzero(), HasValues({2, 5}));
}

TEST(Bert, RefusesInputsOfTheWrongShape) {
  const auto bert = seeded<Bert>(kTinyBert);
  EXPECT_FAILS(bert(tensor({2, 3})), Shape, "input_ids must be [batch, tokens]");
  EXPECT_FAILS(bert(zeros({1, 0}, {DType::Int64})), Shape, "at least one token");
  EXPECT_FAILS(bert(zeros({1, 21}, {DType::Int64})), Shape,
               "21 tokens, but the model has positions for only 20");
  EXPECT_FAILS(bert(tensor({{2, 3}}), {ones({1, 3})}), Shape, "attention_mask must be [1, 2]");
  EXPECT_FAILS(bert(tensor({{2, 12}})), Index, "12");
}

class CausalLMs : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "GPT2") {
      model = std::make_unique<GPT2>(seeded<GPT2>(kTinyGPT2));
    } else {
      model = std::make_unique<Llama>(seeded<Llama>(kTinyLlama));
    }
    ids = randint(0, 12, {2, 60}, {Generator(2)});
  }

  [[nodiscard]] Tensor token_by_token(int64_t count) const {
    KeyValueCache cache;
    std::vector<Tensor> logits;
    for (const Tensor& id : ids.narrow(1, 0, count).split(1, 1))
      logits.push_back(model->forward(id, {.cache = &cache}));
    return cat(logits, 1);
  }

  std::unique_ptr<CausalLM> model;
  Tensor ids;
};

INSTANTIATE_TEST_SUITE_P(Text, CausalLMs, testing::Values("GPT2", "Llama"),
                         [](const auto& named) { return named.param; });

TEST_P(CausalLMs, ACacheGivesWhatTheWholeForwardDoes) {
  const Tensor whole = model->forward(ids);
  EXPECT_THAT(token_by_token(60), IsNear(whole, 1e-4));

  KeyValueCache cache;
  EXPECT_THAT(model->forward(ids.narrow(1, 0, 9), {.cache = &cache, .logits_to_keep = 2}),
              IsNear(whole.narrow(1, 7, 2), 1e-4));
  cache.crop(5);
  EXPECT_THAT(model->forward(ids.narrow(1, 5, 55), {.cache = &cache}),
              IsNear(whole.narrow(1, 5, 55), 1e-4));
  EXPECT_EQ(cache.length(), 60);
}

TEST_P(CausalLMs, PaddingOnTheLeftChangesNothing) {
  const Tensor alone = model->forward(tensor({{4, 7, 9}}));
  KeyValueCache cache;
  const Tensor first = model->forward(tensor({{1, 1, 4, 7}}),
                                      {tensor({{0, 0, 1, 1}}), tensor({{0, 0, 0, 1}}), &cache});
  const Tensor next =
      model->forward(tensor({{9}}), {tensor({{0, 0, 1, 1, 1}}), tensor({{2}}), &cache});
  EXPECT_THAT(cat({first.narrow(1, 2, 2), next}, 1), IsNear(alone, 1e-5));
}

TEST_P(CausalLMs, ACacheSurvivesWhatItRefuses) {
  KeyValueCache cache;
  (void)model->forward(ids.narrow(1, 0, 3), {.cache = &cache});
  EXPECT_FAILS(model->forward(tensor({{1}}), {.cache = &cache}), Shape, "a batch of 2, not 1");
  const Tensor next = ids.narrow(1, 3, 1);
  EXPECT_FAILS(model->forward(next, {ones({2, 1}), {}, &cache}), Shape, "must be [2, 4]");
  const GPT2 other({.vocab_size = 12, .n_embd = 6, .n_layer = 1, .n_head = 1});
  EXPECT_FAILS(other(next, {.cache = &cache}), Value, "another model");
  EXPECT_FAILS(cache.crop(4), Value, "3 tokens to 4");
  EXPECT_THAT(model->forward(next, {.cache = &cache}),
              IsNear(model->forward(ids).narrow(1, 3, 1), 1e-4));
}

TEST_P(CausalLMs, ThreadsShareOneModel) {
  const std::string expected = bits_of(token_by_token(8));
  std::vector<std::string> results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (std::string& result : results)
      threads.emplace_back([&] { result = bits_of(token_by_token(8)); });
  }
  EXPECT_THAT(results, testing::Each(expected));
}

TEST_P(CausalLMs, HalfFloatsStayNearFloat32) {
  const Tensor exact = model->forward(ids.narrow(1, 0, 8));
  model->to(DType::Float16);
  const Tensor logits = token_by_token(8);
  EXPECT_EQ(logits.dtype(), DType::Float16);
  EXPECT_THAT(logits.to(DType::Float32), IsNear(exact, 0.05));
}

TEST_P(CausalLMs, LearnsASequenceByHeart) {
  const Tensor text = tensor({{3, 1, 4, 1, 5, 9, 2, 6}});
  const Tensor seen = text.narrow(1, 0, 7);
  model->train();
  EXPECT_NE(bits_of(model->forward(seen)), bits_of(model->forward(seen)));
  optim::Adam optimizer(model->parameters(), {.lr = 0.02});
  for (int step = 0; step < 40; ++step) {
    optimizer.zero_grad();
    cross_entropy(model->forward(seen)[0], text[0].narrow(0, 1, 7)).backward();
    optimizer.step();
  }
  model->eval();
  EXPECT_THAT(model->forward(seen).argmax(2), HasValues({1, 4, 1, 5, 9, 2, 6}));
}

}  // namespace
}  // namespace wick::models
