// Batching, the paged KV cache and its limit, as one thread sees them.
#include <atomic>

#include "models/serving/scheduler.hpp"
#include "models/serving/token_stream.hpp"
#include "served_models.hpp"

namespace wick::models {
namespace {

/// What the model gives by itself, with a `KeyValueCache`.
Reading unbatched_reading(const TextGenerator& generator, const std::vector<int64_t>& prompt,
                          const GenerateOptions& options) {
  TokenStream tokens(generator.model(), prompt, options);
  Reading reading{tokens.all(), {}};
  for (const StepLogProbs& step : tokens.log_probs())
    reading.logprobs.insert(reading.logprobs.end(), step.top.begin(), step.top.end());
  return reading;
}

/// Log-probabilities are up to 10 or so, and each comes of a few hundred roundings to float32.
void expect_rounded(const Reading& reading, const Reading& expected) {
  EXPECT_EQ(reading.ids, expected.ids);
  EXPECT_FALSE(expected.logprobs.empty());
  EXPECT_THAT(reading.logprobs, testing::Pointwise(testing::DoubleNear(1e-4), expected.logprobs));
}

std::vector<std::pair<std::string, std::string>> served_decoders() {
  return {{"gpt2", ""},
          {"llama", ""},
          {"mistral", R"("sliding_window": 67)"},
          {"qwen2", ""},
          {"qwen3", R"("head_dim": 16)"},
          {"gemma3_text", R"("head_dim": 16)"},
          {"phi3", ""},
          {"llama", R"("max_position_embeddings": 66,
                       "rope_scaling": {"rope_type": "dynamic", "factor": 4})"},
          {"phi3", R"("sliding_window": null, "original_max_position_embeddings": 66,
                      "rope_scaling": {"type": "longrope", "short_factor": [1, 1, 1, 2],
                                       "long_factor": [2, 3, 4, 5]})"}};
}

/// They share prefixes that end inside a page and after one, and the second crosses a page's end.
std::vector<std::vector<int64_t>> overlapping_prompts() {
  return {prompt_of(5, 1), prompt_of(60, 1), prompt_of(150, 1), prompt_of(70, 2), prompt_of(90, 1)};
}

std::vector<Reading> read_together(const TextGenerator& generator, int64_t tokens) {
  std::vector<TextStream> streams;
  for (const auto& prompt : overlapping_prompts())
    streams.push_back(generator.stream_ids(prompt, observed(tokens)));
  return read_in_turn(streams);
}

TEST(Serving, EachFamilyInABatchGivesWhatItGivesAlone) {
  for (const auto& [family, more] : served_decoders()) {
    SCOPED_TRACE(testing::Message() << family << ' ' << more);
    TextGenerator generator = served(family, more);
    generator.set_serving_options({.step_tokens = 24});
    const std::vector<Reading> readings = read_together(generator, 12);
    for (std::size_t i = 0; i < readings.size(); ++i) {
      expect_rounded(readings[i],
                     unbatched_reading(generator, overlapping_prompts()[i], observed(12)));
    }
    EXPECT_GT(generator.serving_statistics().cached_tokens, 0);
  }
}

TEST(Serving, QuantizedWeightsGiveTheSameBitsHoweverTheyAreServed) {
  constexpr int64_t kTokens = 45;
  for (const auto& [family, more] : served_decoders()) {
    SCOPED_TRACE(testing::Message() << family << ' ' << more);
    TextGenerator generator = served_in_blocks(family, more);
    std::vector<Reading> expected;
    for (const auto& prompt : overlapping_prompts()) {
      generator.clear_cache();
      expected.push_back(reading_of(generator, prompt, observed(kTokens)));
    }
    // The last text took 3 pages, and the longest takes 4.
    const int64_t page_bytes = generator.serving_statistics().cache_bytes / 3;
    EXPECT_EQ(read_together(generator, kTokens), expected);
    generator.set_serving_options({.step_tokens = 7});
    EXPECT_EQ(read_together(generator, kTokens), expected);
    EXPECT_EQ(generator.serving_statistics().preemptions, 0);
    generator.set_serving_options({.cache_bytes = 4 * page_bytes, .step_tokens = 50});
    EXPECT_EQ(read_together(generator, kTokens), expected);
    EXPECT_GT(generator.serving_statistics().preemptions, 0);
    EXPECT_EQ(generator.serving_statistics().cache_bytes, 4 * page_bytes);
  }
}

TEST(Serving, RandomReadersNeverChangeEachOthersBits) {
  TextGenerator generator = served_in_blocks();
  const TextGenerator apart = served_in_blocks();
  generator.set_serving_options({.cache_bytes = 5 * kServedPageBytes / 2, .step_tokens = 40});
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<std::pair<TextStream, Reading>> open;
  std::vector<int64_t> history;
  for (int action = 0; action < 400; ++action) {
    if (open.size() < 4) {
      // A prompt starts as an earlier text does, and then goes its own way.
      std::vector<int64_t> prompt = history;
      prompt.resize(std::min<std::size_t>(history.size(), random() % 200));
      for (const int64_t id : prompt_of(1 + random() % 70, static_cast<int>(random() % 3)))
        prompt.push_back(id);
      const auto tokens = static_cast<int64_t>(1 + random() % 45);
      apart.clear_cache();
      open.emplace_back(generator.stream_ids(prompt, observed(tokens, action)),
                        reading_of(apart, prompt, observed(tokens, action)));
      history = prompt;
      history.insert(history.end(), open.back().second.ids.begin(), open.back().second.ids.end());
    }
    const auto chosen = open.begin() + static_cast<std::ptrdiff_t>(random() % open.size());
    const auto deed = random() % 8;
    if (deed == 0) {
      ASSERT_EQ(read_all(chosen->first), chosen->second) << action;
    }
    if (deed <= 1) {
      open.erase(chosen);
    } else {
      (void)chosen->first.next();
    }
  }
  open.clear();
  const ServingStatistics end = generator.serving_statistics();
  EXPECT_EQ(end.running + end.waiting, 0);
  EXPECT_GT(end.preemptions, 0);
  EXPECT_GT(end.cached_tokens, 0);
}

TEST(Serving, StreamsShareTheirSteps) {
  const TextGenerator generator = served();
  std::vector<TextStream> streams;
  for (int i = 0; i < 8; ++i) {
    const TextGenerator copy = generator;  // NOLINT(performance-unnecessary-copy-initialization)
    streams.push_back(
        copy.stream_ids(prompt_of(9, i), {.max_tokens = 50, .skip_special_tokens = false}));
  }
  (void)read_in_turn(streams);
  // Each stream joins one step after the one before it.
  EXPECT_EQ(generator.serving_statistics().steps, 50 + 7);
}

TEST(Serving, ASecondTurnComputesOnlyItsNewTokens) {
  const TextGenerator generator = served();
  std::vector<int64_t> history = prompt_of(980, 1);
  for (const int64_t id : reading_of(generator, history, observed(21)).ids) history.push_back(id);
  EXPECT_EQ(generator.serving_statistics().computed_tokens, 1000);
  EXPECT_EQ(generator.serving_statistics().steps, 2 + 20);
  for (const int64_t id : prompt_of(9, 2)) history.push_back(id);

  TextStream second = generator.stream_ids(history, observed(1));
  expect_rounded(read_all(second), unbatched_reading(generator, history, observed(1)));
  EXPECT_EQ(generator.serving_statistics().computed_tokens, 1010);
  EXPECT_EQ(second.counts().prompt, 1010);
  EXPECT_EQ(second.counts().cached, 1000);
  EXPECT_EQ(second.counts().generated, 1);
  EXPECT_EQ(generator.serving_statistics().cache_bytes, 16 * kServedPageBytes);
}

int64_t cached_of(const TextGenerator& generator, const std::vector<int64_t>& prompt) {
  TextStream stream = generator.stream_ids(prompt, {.max_tokens = 1});
  (void)read_all(stream);
  return stream.counts().cached;
}

TEST(Serving, TheLeastRecentlyUsedPagesAreEvicted) {
  TextGenerator generator = served();
  generator.set_serving_options({.cache_bytes = 5 * kServedPageBytes});
  const auto cached = [&](int64_t first) {
    std::vector<int64_t> prompt = prompt_of(128, 1);
    prompt[0] = first;
    return cached_of(generator, prompt);
  };
  EXPECT_THAT((std::array{cached(0), cached(1), cached(0)}), ElementsAre(0, 0, 127));
  // It takes the free page, and the last page of the text that was used longest ago.
  EXPECT_THAT((std::array{cached(2), cached(1)}), ElementsAre(0, 64));
  generator.clear_cache();
  EXPECT_EQ(generator.serving_statistics().cache_bytes, 0);
  EXPECT_EQ(cached(1), 0);
}

TEST(Serving, RepeatingAPromptTakesNoMoreMemory) {
  const TextGenerator generator = served();
  for (int i = 0; i < 9; ++i) EXPECT_EQ(cached_of(generator, prompt_of(70, 1)), i > 0 ? 69 : 0);
  EXPECT_EQ(generator.serving_statistics().cache_bytes, 3 * kServedPageBytes);
}

TEST(Serving, TheCacheIsInHalfFloatsOnlyForBlocksOrOnRequest) {
  const auto cache_size_of = [](const TextGenerator& generator) {
    (void)generator.generate("a", {.max_tokens = 1});
    return generator.serving_statistics().cache_bytes;
  };
  TextGenerator generator = served();
  EXPECT_EQ(cache_size_of(generator), kServedPageBytes);
  EXPECT_EQ(cache_size_of(served_in_blocks()), kServedPageBytes / 2);
  const Reading exact = reading_of(generator, prompt_of(70, 1), observed(1));
  for (const auto& [dtype, error] : {std::pair{DType::Float16, 0.02}, {DType::BFloat16, 0.16}}) {
    generator.set_serving_options({.cache_dtype = dtype});
    EXPECT_EQ(cache_size_of(generator), kServedPageBytes / 2);
    EXPECT_THAT(reading_of(generator, prompt_of(70, 1), observed(1)).logprobs,
                testing::Pointwise(testing::DoubleNear(error), exact.logprobs));
  }
}

TEST(Serving, AnUnreadStreamGivesUpItsPagesAndGoesOnLater) {
  TextGenerator generator = served();
  generator.set_serving_options({.cache_bytes = 3 * kServedPageBytes});
  TextStream unread = generator.stream_ids(prompt_of(100, 1), observed(60));
  (void)unread.next();
  EXPECT_EQ(generator.serving_statistics().running, 1);
  expect_rounded(reading_of(generator, prompt_of(150, 2), observed(5)),
                 unbatched_reading(generator, prompt_of(150, 2), observed(5)));
  EXPECT_EQ(generator.serving_statistics().preemptions, 1);
  expect_rounded(read_all(unread), unbatched_reading(generator, prompt_of(100, 1), observed(60)));
}

TEST(Serving, ATextMustFitTheLimit) {
  TextGenerator generator = served();
  TextStream early = generator.stream_ids(prompt_of(65, 1));
  generator.set_serving_options({.cache_bytes = 2 * kServedPageBytes - 1});
  EXPECT_FAILS(generator.stream_ids(prompt_of(65, 1)), Value, "65 tokens, whose keys and values");
  EXPECT_FAILS(early.next(), Value, "raise cache_bytes");
  TextStream stream = generator.stream_ids(prompt_of(60, 1));
  EXPECT_EQ(read_all(stream).ids.size(), 5);
  EXPECT_EQ(stream.finish_reason(), FinishReason::ContextFull);

  EXPECT_FAILS(generator.set_serving_options({.cache_bytes = 0}), Value, "cache_bytes");
  EXPECT_FAILS(generator.set_serving_options({.step_tokens = 0}), Value, "step_tokens");
  EXPECT_FAILS(generator.set_serving_options({.cache_dtype = DType::Int8}), DType, "cache_dtype");
}

TEST(Serving, NoPageOutlivesAChangeOfTheWeights) {
  TextGenerator generator = served();
  CausalLM& model = generator.model();
  const std::string name = "model.layers.0.self_attn.v_proj.weight";
  const auto enlarged = [&] { return (model.get_parameter(name) * 1.25).detach(); };
  const auto load = [&](bool assign) {
    StateDict state;
    state.set(name, enlarged());
    model.load_state_dict(state, {.strict = false, .assign = assign});
  };
  const std::vector<std::function<void()>> changes{
      [&] { model.get_parameter(name).detach().mul_(1.25); }, [&] { load(false); },
      [&] { load(true); },
      // The second replacement could have the address that the first one freed.
      [&] {
        for (int i = 0; i < 2; ++i) model.set_parameter(name, enlarged());
      },
      [&] { nn::add_lora(model, {.target_modules = {"v_proj"}}); },
      [&] {
        model.get_parameter("model.layers.0.self_attn.v_proj.lora_B.weight").detach().fill_(0.1);
      },
      [&] { nn::merge_lora(model); },
      [&] {
        model.to(DType::BFloat16);
        model.to(DType::Float32);
      }};
  const std::vector<int64_t> prompt = prompt_of(70, 1);
  for (const auto& change : changes) {
    // This one goes on across the change, and must leave no page behind for the next.
    TextStream across = generator.stream_ids(prompt, observed(4));
    (void)across.next();
    EXPECT_EQ(cached_of(generator, prompt), 69);
    change();
    (void)read_all(across);
    TextStream after = generator.stream_ids(prompt, observed(2));
    expect_rounded(read_all(after), unbatched_reading(generator, prompt, observed(2)));
    EXPECT_EQ(after.counts().cached, 0);
  }
  model.quantize();
  EXPECT_EQ(cached_of(generator, prompt), 0);
}

TEST(Serving, HooksAutocastAndFloat64BypassTheCache) {
  TextGenerator generator = served();
  const std::vector<int64_t> prompt = prompt_of(70, 1);
  const Reading plain = reading_of(generator, prompt, observed(3));
  const auto expect_bypassed = [&] {
    const int64_t steps = generator.serving_statistics().steps;
    const Reading reading = reading_of(generator, prompt, observed(3));
    EXPECT_EQ(reading, unbatched_reading(generator, prompt, observed(3)));
    EXPECT_NE(reading, plain);
    EXPECT_EQ(generator.serving_statistics().steps, steps);
  };
  for (const char* name :
       {"model.layers.1.self_attn.k_proj", "model.embed_tokens", "lm_head", ""}) {
    HookHandle hook = generator.model().get_submodule(name).register_forward_hook(
        [](const nn::Module&, const std::vector<Tensor>&, const Tensor& y) { return y * 2; });
    expect_bypassed();
    hook.remove();
  }
  {
    const Autocast autocast(test_device().type());
    expect_bypassed();
  }
  expect_rounded(reading_of(generator, prompt, observed(3)), plain);
  generator.model().to(DType::Float64);
  expect_bypassed();
}

TEST(Serving, OneRequestsBrokenLogitsHarmNoOther) {
  const TextGenerator generator = served();
  generator.model().get_parameter("model.embed_tokens.weight").detach()[30].fill_(kNaN);
  generator.model().get_parameter("lm_head.weight").detach()[30].fill_(0);
  const GenerateOptions greedy{.max_tokens = 3, .logprobs = 5};
  TextStream sound = generator.stream_ids(prompt_of(9, 1), greedy);
  (void)sound.next();
  TextStream broken = generator.stream("abc1");
  for (int again = 0; again < 2; ++again) EXPECT_FAILS(broken.next(), Value, "a logit is");
  expect_rounded(read_all(sound), unbatched_reading(generator, prompt_of(9, 1), greedy));
  // This one starts as the broken one does.
  expect_rounded(reading_of(generator, {0, 1, 2}, greedy),
                 unbatched_reading(generator, {0, 1, 2}, greedy));
}

TEST(Serving, AFailedForwardPassFailsOnlyTheRequestThatCausedIt) {
  const DefaultDevice cpu(Device::cpu());
  TextGenerator generator = served("gpt2");
  auto& positions =
      dynamic_cast<nn::Embedding&>(generator.model().get_submodule("transformer.wpe"));
  positions.weight = positions.weight.detach().narrow(0, 0, 40);
  TextStream sound = generator.stream_ids(prompt_of(9, 1), observed(8));
  (void)sound.next();
  TextStream broken = generator.stream_ids(prompt_of(50, 2));
  EXPECT_FAILS(broken.next(), Index, "40");
  expect_rounded(read_all(sound), unbatched_reading(generator, prompt_of(9, 1), observed(8)));
}

TEST(Serving, ACancelledOrDestroyedStreamHarmsNoOther) {
  const TextGenerator generator = served_in_blocks();
  const Reading expected = reading_of(generator, prompt_of(70, 1), observed(20));
  TextStream kept = generator.stream_ids(prompt_of(70, 1), observed(20));
  {
    TextStream dropped = generator.stream_ids(prompt_of(70, 1), observed(20, 2));
    (void)kept.next();
    (void)dropped.next();
    const std::atomic<bool> stop = true;
    const CancelWhen cancel(stop);
    EXPECT_FAILS(kept.next(), Cancelled, "cancelled");
    EXPECT_EQ(generator.serving_statistics().running, 2);
  }
  EXPECT_EQ(generator.serving_statistics().running, 1);
  EXPECT_EQ(read_all(kept), expected);
}

TEST(Serving, ALoneRequestIsCancelledWhileItsTokensAreMasked) {
  const auto model = std::make_shared<TransformerLM>(tiny_model("llama", {Head::LanguageModel}));
  std::atomic<bool> stop = false;
  int masks = 0;
  Constraints constraints;
  constraints.rule = [&](std::span<float>, std::span<const int64_t>) { stop = ++masks == 1; };
  const std::vector<int64_t> prompt{1, 2, 3};
  TokenStream stream(*model, prompt, observed(5), constraints);
  stream.batch_with(detail::Scheduler::of(model));
  {
    const CancelWhen cancel(stop);
    EXPECT_FAILS(stream.next(), Cancelled, "cancelled");
  }
  TokenStream undisturbed(*model, prompt, observed(5));
  EXPECT_EQ(stream.all(), undisturbed.all());
}

TEST(Serving, ManualSeedReproducesRequestsInAnyOrderOfReading) {
  const TextGenerator generator = served_in_blocks();
  const auto start = [&] {
    manual_seed(3);
    std::vector<TextStream> streams;
    for (int i = 0; i < 2; ++i)
      streams.push_back(generator.stream("abc", {.max_tokens = 20, .temperature = 1}));
    return streams;
  };
  std::vector<TextStream> streams = start();
  const std::vector<Reading> together = read_in_turn(streams);
  EXPECT_NE(together[0], together[1]);
  streams = start();
  EXPECT_EQ(read_all(streams[1]), together[1]);
  EXPECT_EQ(read_all(streams[0]), together[0]);

  const GeneratorState before = default_generator().get_state();
  (void)generator.generate("abc", {.max_tokens = 2});
  EXPECT_EQ(default_generator().get_state(), before);
}

}  // namespace
}  // namespace wick::models
