// What a stream does with stop strings, log-probabilities, schemas and special tokens.
#include "served_models.hpp"

namespace wick::models {
namespace {

std::string whole_text(TextStream& stream) {
  std::string text;
  while (const std::optional<std::string> piece = stream.next()) text += *piece;
  return text;
}

TEST(TextStream, EndsBeforeAStopStringAndReleasesItsRequest) {
  const TextGenerator generator = served();
  const std::string all = generator.generate("abc", observed(30));
  const std::string stop = all.substr(10, 3);
  GenerateOptions options = observed(30);
  options.stop = {"abc" + all.substr(0, 1), stop};
  TextStream stream = generator.stream("abc", options);
  EXPECT_EQ(whole_text(stream), all.substr(0, all.find(stop)));
  EXPECT_EQ(stream.next(), std::nullopt);
  EXPECT_EQ(stream.finish_reason(), FinishReason::Stop);
  EXPECT_LT(stream.counts().generated, 30);
  EXPECT_EQ(generator.serving_statistics().running, 0);

  // The start of a stop string at the very end is held back, and then given.
  options = observed(30);
  options.stop = {all.substr(all.size() - 2) + "!"};
  stream = generator.stream("abc", options);
  EXPECT_EQ(whole_text(stream), all);
  EXPECT_EQ(stream.finish_reason(), FinishReason::MaxTokens);
}

TEST(TextStream, LogProbabilitiesAreTheModelsOwn) {
  const TextGenerator generator = served();
  TextStream stream = generator.stream("abc", {.max_tokens = 3,
                                               .temperature = 5,
                                               .repetition_penalty = 2,
                                               .generator = Generator(1),
                                               .logprobs = 2});
  std::vector<int64_t> ids = stream.prompt_ids();
  for (const int64_t id : read_all(stream).ids) ids.push_back(id);
  const Tensor expected = generator.model()(tensor(ids).unsqueeze(0))[0].log_softmax(1);
  ASSERT_EQ(stream.logprobs().size(), 3);
  for (int64_t i = 0; i < 3; ++i) {
    const GeneratedToken token = stream.logprobs(i).front();
    EXPECT_EQ(token.token.id, ids[3 + i]);
    EXPECT_EQ(token.token.bytes, generator.tokenizer().id_to_token(token.token.id));
    EXPECT_NEAR(token.token.logprob, expected[2 + i][token.token.id].item<double>(), 1e-4);
    ASSERT_EQ(token.alternatives.size(), 2);
    EXPECT_EQ(token.alternatives[0].id, expected[2 + i].argmax().item<int64_t>());
    EXPECT_NEAR(token.alternatives[0].logprob, expected[2 + i].max().item<double>(), 1e-4);
  }
  EXPECT_TRUE(stream.logprobs(3).empty());
  EXPECT_FAILS(stream.logprobs(-1), Index, "-1");
  EXPECT_FAILS(generator.stream("a", {.logprobs = -1}), Value, "logprobs");
}

TEST(TextStream, StreamsInOneBatchEachKeepToTheirSchema) {
  const TextGenerator generator = served();
  const std::array<std::pair<std::string, std::vector<std::string>>, 2> cases{
      std::pair{R"({"type": "boolean"})", std::vector<std::string>{"true", "false"}},
      std::pair{R"({"enum": [null, [1, 0]]})", std::vector<std::string>{"null", "[1,0]"}}};
  std::vector<TextStream> streams;
  for (int i = 0; i < 6; ++i) {
    GenerateOptions options = observed(20, i);
    options.json_schema = cases[i % 2].first;
    streams.push_back(generator.stream("abc", options));
  }
  const std::vector<Reading> readings = read_in_turn(streams);
  for (int i = 0; i < 6; ++i) {
    EXPECT_THAT(generator.tokenizer().decode(readings[i].ids),
                testing::AnyOfArray(cases[i % 2].second));
    EXPECT_EQ(streams[i].finish_reason(), FinishReason::EndOfText);
  }
}

TEST(TextStream, SpecialTokensGiveTextOnlyOnRequest) {
  const TextGenerator generator = served();
  GenerateOptions options = observed(200);
  options.temperature = 100;
  EXPECT_THAT(generator.generate("a<end>", options), testing::Not(testing::HasSubstr("<end>")));
  options.skip_special_tokens = false;
  TextStream stream = generator.stream("a<end>", options);
  const std::string text = whole_text(stream);
  EXPECT_THAT(text, testing::HasSubstr("<end>"));
  EXPECT_EQ(text, generator.tokenizer().decode(stream.ids(), {.skip_special_tokens = false}));
}

TEST(TextStream, OptionsThatCannotWorkAreRefusedByName) {
  const TextGenerator generator = served();
  EXPECT_FAILS(generator.stream("a", {.num_beams = 2, .logprobs = 0}), Value, "logprobs");
  EXPECT_FAILS(generator.stream("a", {.num_beams = 2, .json_schema = "{}"}), Value, "json_schema");
  const std::vector<int64_t> ids{1};
  EXPECT_FAILS(generate(generator.model(), ids, {.stop = std::vector<std::string>{"a"}}), Value,
               "stop needs a TextGenerator");
  EXPECT_FAILS(generate(generator.model(), ids, {.json_schema = "{}"}), Value, "json_schema");
}

}  // namespace
}  // namespace wick::models
