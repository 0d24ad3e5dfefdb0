// Pretrained models whose weights are in blocks, which only the CPU runs.
#include <wick/models.hpp>

#include "tiny_families.hpp"

namespace wick::models {
namespace {

constexpr std::string_view kWholeBlocks =
    R"("hidden_size": 32, "intermediate_size": 64, "d_model": 32, "dim": 32)";

class WithBlocks : public WithFolder {
 protected:
  [[nodiscard]] std::string saved(const Transformer& model, const char* name) const {
    model.save_pretrained(folder / name);
    return (folder / name).string();
  }
  static Tensor ids() { return tensor({{2, 5, 7, 4, 9, 6, 3}}, {.device = Device::cpu()}); }
};

class FamiliesInBlocks : public WithBlocks, public testing::WithParamInterface<std::string> {
 protected:
  static Transformer original() {
    const bool has_no_words = GetParam() == "vit" || GetParam() == "clip";
    Transformer model =
        tiny_model(GetParam(), {has_no_words ? std::nullopt : std::optional(Head::LanguageModel)},
                   std::string(kWholeBlocks) + R"(, "initializer_range": 0.1, "init_std": 0.1,
                   "initializer_factor": 1, "text_config": {"vocab_size": 12, "hidden_size": 32,
                   "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2})");
    model.to(Device::cpu());
    return model;
  }

  static Tensor result(const Transformer& model) {
    const std::string& family = GetParam();
    const auto noise = [](const Shape& shape) {
      return sin(arange(shape.numel(), {.device = Device::cpu()})).view(shape);
    };
    Tensor input = family == "vit" ? noise({1, 3, 8, 8}) : ids();
    if (family == "whisper") input = noise({1, 4, 12});
    const TransformerOutput output =
        model(input, {.decoder_input_ids = family == "whisper" ? ids() : Tensor()});
    return output.logits.defined() ? output.logits : output.last_hidden_state;
  }

  void expect_near_and_saved_exactly(const Transformer& model) const {
    const Tensor expected = result(original());
    const auto error =
        (vector_norm(result(model) - expected) / vector_norm(expected)).item<double>();
    EXPECT_GT(error, 0);
    // Q8_0 rounds each weight and activation by under 0.4% of the largest in its block.
    EXPECT_LT(error, 0.05);
    const Transformer again = Transformer::from_pretrained(saved(model, "blocks"));
    EXPECT_EQ(bits_of(result(again)), bits_of(result(model)));
    EXPECT_EQ(again.buffers().size(), model.buffers().size());
  }
};

INSTANTIATE_TEST_SUITE_P(Each, FamiliesInBlocks,
                         testing::Values("bert", "roberta", "mpnet", "modernbert", "gpt2", "llama",
                                         "gemma3_text", "t5", "bart", "whisper", "vit", "clip"),
                         [](const auto& info) { return info.param; });

TEST_P(FamiliesInBlocks, QuantizeAsTheyLoad) {
  expect_near_and_saved_exactly(
      Transformer::from_pretrained(saved(original(), "floats"), {.quantize = BlockFormat::Q8_0}));
}

TEST_P(FamiliesInBlocks, QuantizeAfterwards) {
  Transformer model = original();
  model.quantize(BlockFormat::Q8_0);
  expect_near_and_saved_exactly(model);
}

TEST_F(WithBlocks, EachMatrixTakesTheFormatThatLlamaCppChooses) {
  const std::string floats =
      saved(tiny_model("llama", {}, R"("hidden_size": 256, "intermediate_size": 96, "head_dim": 4,
                 "tie_word_embeddings": true)"),
            "floats");
  const Transformer model = Transformer::from_pretrained(floats, {.quantize = BlockFormat::Q4_K});
  const StateDict state = model.state_dict();
  for (const char* name :
       {"model.embed_tokens.weight_q6_k", "model.layers.0.self_attn.v_proj.weight_q4_k",
        "model.layers.1.self_attn.v_proj.weight_q6_k", "model.layers.0.mlp.down_proj.weight_q5_0",
        "model.layers.1.mlp.down_proj.weight_q8_0", "model.layers.0.self_attn.o_proj.weight"})
    EXPECT_TRUE(state.contains(name)) << name;
  EXPECT_TRUE(
      state.at("lm_head.weight_q6_k").is_alias_of(state.at("model.embed_tokens.weight_q6_k")));
  EXPECT_FAILS(Transformer::from_pretrained(
                   floats, {.dtype = DType::Float16, .quantize = BlockFormat::Q4_K}),
               Value, "computes in float32");
}

TEST_F(WithBlocks, TheFloatsOfALargeTableAreNeverAllInMemory) {
  constexpr int64_t kFloatBytes = 300'001 * 32 * 4;
  StateDict state = tiny_model("llama", {}, std::string(kWholeBlocks)).state_dict();
  const Tensor words = state.at("model.embed_tokens.weight").to(Device::cpu());
  state.set("model.embed_tokens.weight", cat({words.repeat({25'000, 1}), words.narrow(0, 5, 1)}));
  state.erase("lm_head.weight");
  save(std::exchange(state, {}), folder / "model.safetensors");
  (void)write("config.json", tiny_config("llama", std::string(kWholeBlocks) + R"(,
              "vocab_size": 300001, "tie_word_embeddings": true)"));
  reset_peak_memory_stats();
  const int64_t before = memory_stats().allocated_bytes;
  const auto model = Transformer::from_pretrained(folder.string(), {.quantize = BlockFormat::Q8_0});
  EXPECT_LT(memory_stats().peak_allocated_bytes - before, kFloatBytes / 2);
  const Tensor logits = model(ids()).logits;
  EXPECT_EQ(bits_of(logits.select(2, 300'000)), bits_of(logits.select(2, 5)));
}

TEST_F(WithBlocks, AnAdapterTrainsSavesAndLoadsOnTopOfThem) {
  for (const char* family : {"llama", "gpt2"}) {
    const std::string floats = saved(tiny_model(family, {}, std::string(kWholeBlocks)), family);
    const auto base = [&] {
      return Transformer::from_pretrained(floats, {.quantize = BlockFormat::Q4_0});
    };
    Transformer model = base();
    nn::add_lora(model, {.r = 4, .generator = Generator(1)});
    std::vector<Tensor> trained = model.parameters();
    std::erase_if(trained, [](const Tensor& x) { return !x.requires_grad(); });
    optim::Adam optimizer(trained, {.lr = 0.02});
    const auto loss = [&] { return cross_entropy(model(ids()).logits[0], ids()[0].flip({0})); };
    const auto first = loss().item<double>();
    for (int step = 0; step < 20; ++step) {
      optimizer.zero_grad();
      loss().backward();
      optimizer.step();
    }
    EXPECT_LT(loss().item<double>(), first / 2);
    save_adapter(model, folder / "adapter");
    Transformer again = base();
    load_adapter(again, (folder / "adapter").string());
    EXPECT_EQ(bits_of(again(ids()).logits), bits_of(model(ids()).logits));
  }
}

}  // namespace
}  // namespace wick::models
