#include <wick/models/text.h>
#include <wick/models/text_generator.hpp>

#include <atomic>

#include "models/serving/sampler.hpp"
#include "support/c_abi.hpp"
#include "text_models.hpp"

namespace wick::models {
namespace {

/// How often each of four tokens is drawn, when their probabilities are 0.15, 0.5, 0.05 and 0.3.
Tensor shares(GenerateOptions options) {
  constexpr int kDraws = 3000;
  options.generator = Generator(1);
  const Sampler sampler(options);
  const Tensor logits = tensor({0.15, 0.5, 0.05, 0.3}, {.device = Device::cpu()}).log() + 9;
  std::vector<double> counts(4);
  for (int i = 0; i < kDraws; ++i) ++counts[sampler.choose(logits, {})];
  return tensor(counts) / kDraws;
}

TEST(Sampler, DrawsFromTheDistributionThatItsOptionsLeave) {
  // The tolerance is three standard deviations of a sample proportion of one half.
  constexpr double kNoise = 0.028;
  EXPECT_THAT(shares({}), HasValues({0, 1, 0, 0}));
  EXPECT_THAT(shares({.temperature = 1e-320}), HasValues({0, 1, 0, 0}));
  EXPECT_THAT(shares({.top_p = 0}), HasValues({0, 1, 0, 0}));
  EXPECT_THAT(shares({.temperature = 1}), HasValues({0.15, 0.5, 0.05, 0.3}, kNoise));
  EXPECT_THAT(shares({.temperature = 0.5}), HasValues({0.062, 0.685, 0.007, 0.247}, kNoise));
  EXPECT_THAT(shares({.top_k = 2}), HasValues({0, 0.625, 0, 0.375}, kNoise));
  EXPECT_THAT(shares({.top_p = 0.81}), HasValues({0.158, 0.526, 0, 0.316}, kNoise));
  // Among the best three, the best two have 0.84.
  EXPECT_THAT(shares({.top_k = 3, .top_p = 0.81}), HasValues({0, 0.625, 0, 0.375}, kNoise));
}

TEST(Sampler, APenaltyLowersEachSeenTokenOnce) {
  const Sampler sampler({.repetition_penalty = 2});
  const std::array<int64_t, 2> seen{0, 0};
  EXPECT_EQ(sampler.choose(tensor({3.0, 2.0}), seen), 1);
  EXPECT_EQ(sampler.choose(tensor({5.0, 2.0}), seen), 0);
  EXPECT_EQ(sampler.choose(tensor({-2.0, -3.0}), seen), 1);
}

TEST(Sampler, RefusesWhatMakesNoDistribution) {
  EXPECT_FAILS(Sampler({.temperature = kNaN}), Value, "temperature");
  EXPECT_FAILS(Sampler({.top_k = -1}), Value, "top_k");
  EXPECT_FAILS(Sampler({.top_p = 1.5}), Value, "top_p");
  EXPECT_FAILS(Sampler({.repetition_penalty = 0}), Value, "repetition_penalty");
  EXPECT_FAILS(Sampler({}).choose(tensor({1.0, kNaN}), {}), Value, "a logit is nan");
}

TEST(Generate, TakesTheLikeliestTokenOfEachWholeForward) {
  const auto model = seeded<GPT2>(kTinyGPT2);
  std::vector<int64_t> ids{3, 1, 4};
  const std::vector<int64_t> generated = generate(model, ids);
  ASSERT_EQ(generated.size(), 62);
  ids.insert(ids.end(), generated.begin(), generated.end() - 1);
  EXPECT_EQ(model(tensor(ids).unsqueeze(0))[0].argmax(1).narrow(0, 2, 62).to_vector<int64_t>(),
            generated);
  EXPECT_FAILS(generate(model, std::vector<int64_t>{12}), Index, "the id 12");
}

TEST(Generate, AppliesNoDropoutAfterTrain) {
  GPT2Config config = kTinyGPT2;
  config.resid_pdrop = config.embd_pdrop = config.attn_pdrop = 0.5;
  auto model = seeded<GPT2>(config);
  const std::vector<int64_t> prompt{3, 1, 4};
  const std::vector<int64_t> expected = generate(model, prompt);
  model.train();
  EXPECT_EQ(generate(model, prompt), expected);
  const Tensor ids = tensor(prompt).unsqueeze(0);
  EXPECT_FALSE(model(ids).equal(model(ids)));
}

// The tokens 3 and 4 are the two bytes of "é".
constexpr std::string_view kByteTokenizer = R"({
  "added_tokens": [{"id": 6, "content": "<end>", "special": true, "normalized": false,
                    "single_word": false, "lstrip": false, "rstrip": false}],
  "decoder": {"type": "Sequence", "decoders": [{"type": "ByteFallback"}, {"type": "Fuse"}]},
  "model": {"type": "BPE", "byte_fallback": true, "merges": [], "vocab": {"a": 0, "b": 1, "c": 2,
            "<0xC3>": 3, "<0xA9>": 4, "d": 5, "<end>": 6}}})";

/// Its model gives each token the next id as its likeliest successor, and 0 after 11.
class Generation : public WithTextModel {
 protected:
  void SetUp() override {
    WithTextModel::SetUp();
    StateDict state;
    for (const auto& [name, weight] : Llama(kTinyLlama).state_dict())
      state.set(name, weight.dim() == 1 ? weight : zeros_like(weight));
    state.set("model.embed_tokens.weight", eye(12, 16));
    state.set("lm_head.weight", eye(12, 16).roll(1, 0));
    put_weights(state);
    put_config(kTinyLlamaKeys, R"("eos_token_id": 6)");
    put("tokenizer.json", std::string(kByteTokenizer));
  }

  [[nodiscard]] std::string text_with(const std::string& config,
                                      const GenerateOptions& options = {}) const {
    put("generation_config.json", config);
    return loaded<TextGenerator>().generate("a", options);
  }
};

TEST_F(Generation, AStreamGivesWholeCharactersUntilTheEnd) {
  TextStream stream = loaded<TextGenerator>().stream("ba");
  EXPECT_EQ(stream.next(), "b");
  EXPECT_EQ(stream.next(), "c");
  EXPECT_EQ(stream.finish_reason(), FinishReason::None);
  EXPECT_EQ(stream.next(), "éd");
  for (int again = 0; again < 2; ++again) EXPECT_EQ(stream.next(), std::nullopt);
  EXPECT_EQ(stream.finish_reason(), FinishReason::EndOfText);
  EXPECT_THAT(stream.prompt_ids(), ElementsAre(1, 0));
  EXPECT_THAT(stream.ids(), ElementsAre(1, 2, 3, 4, 5));
}

TEST_F(Generation, LogProbabilitiesHaveEachTokensOwnBytes) {
  TextStream stream = loaded<TextGenerator>().stream("b", {.logprobs = 0});
  while (stream.next()) {
  }
  std::vector<std::string> bytes;
  for (const GeneratedToken& each : stream.logprobs()) bytes.push_back(each.token.bytes);
  EXPECT_THAT(bytes, ElementsAre("c", "\xC3", "\xA9", "d"));
}

TEST_F(Generation, IdsStopAtTheModelsEndTokens) {
  const std::vector<int64_t> prompt{0};
  EXPECT_THAT(generate(loaded<Llama>(), prompt), ElementsAre(1, 2, 3, 4, 5));
  put_config(kTinyLlamaKeys, R"("eos_token_id": [9, 4])");
  put("generation_config.json", R"({"num_beams": 4})");
  EXPECT_THAT(generate(*loaded<CausalLM>(), prompt), ElementsAre(1, 2, 3));
  put("generation_config.json", R"({"eos_token_id": [9, 3]})");
  EXPECT_THAT(generate(*loaded<CausalLM>(), prompt), ElementsAre(1, 2));
  const GenerateOptions endless{.max_tokens = 4, .eos_token_ids = std::vector<int64_t>()};
  EXPECT_THAT(generate(*loaded<CausalLM>(), prompt, endless), ElementsAre(1, 2, 3, 4));

  put_weights(seeded<GPT2>(kTinyGPT2).state_dict());
  put_config(kTinyGPT2Keys);
  EXPECT_THAT(loaded<GPT2>().eos_token_ids(), ElementsAre(9, 3));
}

TEST_F(Generation, APromptsOwnSpecialTokensAreNotAddedAgain) {
  std::string framed(kByteTokenizer);
  framed.insert(1, R"("post_processor": {"type": "BertProcessing", "cls": ["<end>", 6],
                                         "sep": ["d", 5]}, )");
  put("tokenizer.json", framed);
  const auto generator = loaded<TextGenerator>();
  for (const char* prompt : {"a", "<end>a", "ad", "<end>ad"})
    EXPECT_THAT(generator.stream(prompt).prompt_ids(), ElementsAre(6, 0, 5)) << prompt;
  EXPECT_THAT(generator.stream("<end>").prompt_ids(), ElementsAre(6, 5));
  EXPECT_THAT(generator.stream("<end><end>a<end>").prompt_ids(), ElementsAre(6, 6, 0, 6, 5));
}

TEST_F(Generation, NoByteIsLostOrRepeatedAtEitherEnd) {
  const auto generator = loaded<TextGenerator>();
  EXPECT_EQ(generator.generate("é"), "d");
  EXPECT_EQ(generator.generate("é", {.max_tokens = 0}), "");
  EXPECT_EQ(generator.generate("b", {.max_tokens = 2}), "c\uFFFD");
}

TEST_F(Generation, APromptMustFitTheContext) {
  const auto generator = loaded<TextGenerator>();
  TextStream stream = generator.stream(std::string(64, 'a'));
  EXPECT_EQ(stream.next(), "b");
  EXPECT_EQ(stream.next(), std::nullopt);
  EXPECT_EQ(stream.finish_reason(), FinishReason::ContextFull);
  EXPECT_FAILS(generator.stream(std::string(65, 'a')), Value,
               "65 tokens, but the model's context holds only 64");
  EXPECT_FAILS(generator.stream(""), Value, "the prompt is empty");
  put("generation_config.json", R"({"bos_token_id": 1})");
  EXPECT_EQ(loaded<TextGenerator>().generate(""), "céd");
}

TEST_F(Generation, ALongPromptGoesInPieces) {
  put_config(kTinyLlamaKeys, R"("max_position_embeddings": 3000)");
  EXPECT_EQ(TextGenerator::from_pretrained(folder.string())
                .generate(std::string(2048, 'a') + 'b', {.max_tokens = 1}),
            "c");
}

TEST_F(Generation, ACancelledStreamGoesOn) {
  auto generator = loaded<TextGenerator>();
  TextStream stream = generator.stream("a");
  std::atomic<bool> stop = false;
  const CancelWhen cancel(stop);
  EXPECT_EQ(stream.next(), "b");
  // The hook runs once the cache has taken the token, and before the next is chosen.
  HookHandle hook = generator.model().register_forward_hook([&](const auto&...) {
    stop = true;
    return Tensor();
  });
  EXPECT_THROW((void)stream.next(), Error);
  hook.remove();
  EXPECT_THROW((void)stream.next(), Error);
  stop = false;
  EXPECT_EQ(stream.next(), "c");
}

TEST_F(Generation, OptionsComeBeforeTheModelsSettings) {
  EXPECT_EQ(text_with(R"({"eos_token_id": [9, 2]})"), "b");
  EXPECT_EQ(text_with(R"({"eos_token_id": 2})", {.eos_token_ids = {{5}}}), "bcé");
  EXPECT_EQ(text_with(R"({"max_new_tokens": 1, "max_length": 3})"), "b");
  EXPECT_EQ(text_with(R"({"max_length": 3})"), "bc");
  EXPECT_EQ(text_with(R"({"max_length": 1})", {.max_tokens = 2}), "bc");
  EXPECT_FAILS(text_with(R"({"max_length": 1})"), Value, "max_length is 1");
  EXPECT_EQ(text_with(R"({"temperature": 99})"), "bcéd");
  EXPECT_EQ(text_with(R"({"do_sample": true, "temperature": 99, "top_k": 1})"), "bcéd");
  EXPECT_EQ(text_with(R"({"do_sample": true, "temperature": 99, "min_p": 1})"), "bcéd");

  const char* wild = R"({"do_sample": true, "temperature": 99, "eos_token_id": []})";
  const std::string drawn = text_with(wild, {.generator = Generator(1)});
  EXPECT_EQ(text_with(wild, {.generator = Generator(1)}), drawn);
  EXPECT_NE(text_with(wild, {.generator = Generator(2)}), drawn);
  EXPECT_EQ(text_with(wild, {.max_tokens = 5, .temperature = 0}), "bcéd");
}

TEST_F(Generation, OtherSearchesAreRefusedByName) {
  EXPECT_EQ(text_with(R"({"num_beams": 1, "typical_p": 1.0, "bad_words_ids": null})"), "bcéd");
  EXPECT_FAILS(text_with(R"({"num_beams": 4, "do_sample": true})"), Format, "do_sample is true");
  EXPECT_FAILS(text_with(R"({"eta_cutoff": 0.1})"), Format, "eta_cutoff");
  EXPECT_FAILS(text_with(R"({"forced_decoder_ids": [[1, 2]]})"), Format, "forced_decoder_ids");
  remove(folder / "generation_config.json");
  put_config(kTinyLlamaKeys, R"("num_beam_groups": 3)");
  EXPECT_FAILS(loaded<TextGenerator>(), Format, "config.json: num_beam_groups");
}

TEST_F(Generation, TheModelsFilesMayForceTokensAndAskForBeams) {
  EXPECT_EQ(text_with(R"({"forced_bos_token_id": 5})"), "d");
  EXPECT_EQ(text_with(R"({"forced_eos_token_id": 6, "max_new_tokens": 3})"), "bc");
  EXPECT_EQ(text_with(R"({"num_beams": 3})"), "bcéd");
  EXPECT_EQ(text_with(R"({"num_beams": 3})", {.top_k = 1}), "bcéd");
  EXPECT_FAILS(text_with("{}", {.temperature = 1, .num_beams = 2}), Value,
               "beam search cannot sample");
}

TEST_F(Generation, WorksFromCAndLeavesNoHandle) {
  const int64_t before = live_handles();
  wick_text_generator generator = 0;
  OK(wick_text_generator_from_pretrained(folder.c_str(), {}, &generator));
  const wick_value two = wick_named("max_tokens", wick_int(2));
  wick_string text{};
  OK(wick_text_generator_generate(generator, {"a", 1}, {&two, 1}, &text));
  EXPECT_STREQ(text.items, "bc");
  wick_buffer_free(text.items);

  wick_module model = 0;
  OK(wick_text_generator_model(generator, &model));
  OK(wick_free(generator));
  int64_t size = 0;
  OK(wick_causal_lm_vocab_size(model, &size));
  EXPECT_EQ(size, 12);
  wick_tensor vectors = 0;
  REFUSED(wick_embedder_embed(model, {}, &vectors), VALUE, "this module is no embedder");
  REFUSED(wick_text_stream_next(model, &text), VALUE, "text stream");
  OK(wick_free(model));
  EXPECT_EQ(live_handles(), before);
}

}  // namespace
}  // namespace wick::models
