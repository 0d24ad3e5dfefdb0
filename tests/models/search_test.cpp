// Beam search and the rules on tokens, on a language model of the test's own.
#include <wick/models.hpp>

#include "text_models.hpp"
#include "tiny_families.hpp"

namespace wick::models {
namespace {

/// A Markov chain: row i of its table has the probability of each token after token i.
class Chain : public CausalLM {
 public:
  explicit Chain(const Tensor& table, bool uses_cache = true)
      : table_(log(table)), uses_cache_(uses_cache) {
    set_eos_token_ids({3});
  }

  [[nodiscard]] int64_t context_length() const override { return 20; }
  [[nodiscard]] int64_t vocab_size() const override { return table_.size(1); }
  [[nodiscard]] Device device() const override { return table_.device(); }

 private:
  [[nodiscard]] Tensor logits(const Tensor& ids, const CausalLMInputs& inputs) const override {
    Tensor rows = embedding(ids, table_);
    if (inputs.cache != nullptr && uses_cache_)
      (void)inputs.cache->append(0, {rows.unsqueeze(1), rows.unsqueeze(1)});
    return rows;
  }

  Tensor table_;
  bool uses_cache_;
};

// Token 1 is likelier than 2 at the start, but the text "2, end" is likelier than any that starts
// with 1.
Tensor garden_path() {
  return tensor({{0.0, 0.6, 0.4, 0.0},
                 {0.3, 0.36, 0.0, 0.34},
                 {0.0, 0.1, 0.0, 0.9},
                 {0.25, 0.25, 0.25, 0.25}});
}

std::vector<int64_t> after_zero(const GenerateOptions& options) {
  return generate(Chain(garden_path()), std::vector<int64_t>{0}, options);
}

TEST(BeamSearch, FindsTheTextThatGreedyDecodingMisses) {
  EXPECT_THAT(after_zero({.max_tokens = 4}), ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(after_zero({.max_tokens = 4, .num_beams = 2}), ElementsAre(2));
  EXPECT_THAT(after_zero({.max_tokens = 1, .num_beams = 2}), ElementsAre(1));
  EXPECT_THAT(after_zero({.max_tokens = 0, .num_beams = 2}), ElementsAre());
  EXPECT_FAILS(after_zero({.num_beams = 0}), Value, "num_beams must be from 1");
}

TEST(BeamSearch, ALengthPenaltyFavoursLongerTexts) {
  // Per squared length, log(0.6 * 0.3 * 0.4 * 0.9) / 16 beats log(0.4 * 0.9) / 4.
  EXPECT_THAT(after_zero({.max_tokens = 4, .num_beams = 8, .length_penalty = 2}),
              ElementsAre(1, 0, 2));
}

TEST(TokenRules, ForbidRepeatsAndAnEarlyEnd) {
  EXPECT_THAT(after_zero({.no_repeat_ngram_size = 2}), ElementsAre(1, 1));
  EXPECT_THAT(after_zero({.max_tokens = 4, .min_tokens = 4, .no_repeat_ngram_size = 2}),
              ElementsAre(1, 1, 0, 2));
  EXPECT_FAILS(after_zero({.min_tokens = 9, .no_repeat_ngram_size = 1}), Value,
               "forbid every token");
}

TEST(CausalLM, OneThatIgnoresItsCacheIsAnError) {
  EXPECT_FAILS(generate(Chain(garden_path(), false), std::vector<int64_t>{0}), Value,
               "no layer called its append");
}

/// Greedy decoding without a cache. `logits` gives those of the last of the ids.
std::vector<int64_t> greedy_by_whole_passes(std::vector<int64_t> ids, int count,
                                            const std::function<Tensor(const Tensor&)>& logits) {
  for (int i = 0; i < count; ++i)
    ids.push_back(logits(tensor(ids).unsqueeze(0)).argmax().item<int64_t>());
  return {ids.end() - count, ids.end()};
}

TEST(Generate, FillsItsCacheAfreshWhereLongRopeChanges) {
  const TransformerLM model(
      tiny_model("phi3", {}, R"("original_max_position_embeddings": 5, "sliding_window": null,
    "rope_scaling": {"type": "longrope", "short_factor": [1, 1], "long_factor": [0.3, 0.01]})"));
  const std::vector<int64_t> prompt{4, 5, 6};
  EXPECT_EQ(generate(model, prompt, {.max_tokens = 12, .eos_token_ids = std::vector<int64_t>()}),
            greedy_by_whole_passes(
                prompt, 12, [&](const Tensor& ids) { return model(ids, {.logits_to_keep = 1}); }));
}

using EncoderDecoders = WithTextModel;

TEST_F(EncoderDecoders, WriteWhatWholePassesGive) {
  for (const std::string family : {"t5", "bart"}) {
    const Transformer model = tiny_model(family, {}, R"("decoder_start_token_id": 2)");
    model.save_pretrained(folder);
    put("tokenizer.json", std::string(kWordTokenizer));
    const auto generator = loaded<TextGenerator>();
    TextStream stream =
        generator.stream("a b c", {.max_tokens = 6, .eos_token_ids = std::vector<int64_t>()});
    while (stream.next()) {
    }
    EXPECT_THAT(stream.prompt_ids(), ElementsAre(2, 4, 5, 6, 3));
    EXPECT_EQ(stream.ids(),
              greedy_by_whole_passes({2}, 6,
                                     [&](const Tensor& ids) {
                                       return model(tensor({{2, 4, 5, 6, 3}}),
                                                    {.decoder_input_ids = ids, .logits_to_keep = 1})
                                           .logits;
                                     }))
        << family;
    EXPECT_FAILS(generator.model(), Value, "use transformer()");

    const GenerateOptions beams{.max_tokens = 5, .num_beams = 3};
    generator.save_pretrained(folder / "copy");
    EXPECT_EQ(TextGenerator::from_pretrained((folder / "copy").string(), {test_device()})
                  .generate("a b", beams),
              generator.generate("a b", beams));
  }
  EXPECT_FAILS(loaded<TextGenerator>().generate(std::string(50, '?')), Value,
               "the prompt has 52 tokens");
}

}  // namespace
}  // namespace wick::models
