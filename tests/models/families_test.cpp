// What must hold in every family. `make conformance` compares their numbers with transformers'.
#include <wick/models.hpp>

#include "tiny_families.hpp"

namespace wick::models {
namespace {

class Families : public WithFolder, public testing::WithParamInterface<std::string> {
 protected:
  static bool is(std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, GetParam()) > 0;
  }
  static bool takes_pictures() { return is({"vit", "dinov2"}); }
  static bool has_decoder() { return is({"t5", "bart", "whisper"}); }
  static bool is_decoder() {
    return is({"gpt2", "llama", "mistral", "qwen2", "qwen3", "gemma3_text", "phi3"});
  }

  static Tensor ids() { return tensor({{2, 5, 7, 4, 9, 6, 3}, {2, 8, 8, 10, 5, 11, 3}}); }
  static Tensor input() {
    if (is({"whisper"})) return randn({2, 4, 12}, {.generator = Generator(2)});
    return takes_pictures() ? randn({2, 3, 8, 8}, {.generator = Generator(2)}) : ids();
  }
  static TransformerInputs inputs() {
    return {.decoder_input_ids = has_decoder() ? ids() : Tensor()};
  }

  static Tensor result(const Transformer& model) {
    const TransformerOutput output = model(input(), inputs());
    if (is({"clip"})) return output.pooler_output;
    return output.logits.defined() ? output.logits : output.last_hidden_state;
  }

  [[nodiscard]] Transformer reloaded(const Transformer& model, const HeadOptions& head = {}) const {
    model.save_pretrained(folder / "model");
    return Transformer::from_pretrained((folder / "model").string(), {test_device()}, head);
  }
};

INSTANTIATE_TEST_SUITE_P(Each, Families,
                         testing::Values("bert", "distilbert", "roberta", "xlm-roberta", "mpnet",
                                         "modernbert", "gpt2", "llama", "mistral", "qwen2", "qwen3",
                                         "gemma3_text", "phi3", "t5", "bart", "whisper", "vit",
                                         "dinov2", "clip"),
                         [](const auto& info) {
                           return info.param == "xlm-roberta" ? "xlm_roberta" : info.param;
                         });

TEST_P(Families, ASavedFolderLoadsWithTheSameOutputs) {
  const bool may_predict_tokens = !takes_pictures() && !is({"clip"});
  Transformer model = tiny_model(
      GetParam(), {may_predict_tokens ? std::optional(Head::LanguageModel) : std::nullopt});
  const Transformer again = reloaded(model);
  EXPECT_EQ(again.head(), model.head());
  EXPECT_EQ(again.count_parameters().total(), model.count_parameters().total());
  EXPECT_THAT(result(again), IsNear(result(model), 1e-5));

  model.to(DType::BFloat16);
  EXPECT_EQ(reloaded(model).parameters().front().dtype(), DType::BFloat16);
  EXPECT_THAT(model.config(), testing::HasSubstr(R"("dtype": "bfloat16")"));
  model.to(DType::Float32);
  model.quantize();
  EXPECT_EQ(bits_of(result(reloaded(model))), bits_of(result(model)));
}

TEST_P(Families, ABadValueOfAnyKeyIsAnError) {
  int refused = 0;
  for (const std::string key : {"vocab_size",
                                "hidden_size",
                                "intermediate_size",
                                "num_hidden_layers",
                                "num_attention_heads",
                                "num_key_value_heads",
                                "head_dim",
                                "pad_token_id",
                                "hidden_act",
                                "hidden_activation",
                                "activation",
                                "activation_function",
                                "initializer_range",
                                "init_std",
                                "tie_word_embeddings",
                                "max_position_embeddings",
                                "layer_norm_eps",
                                "rms_norm_eps",
                                "norm_eps",
                                "layer_norm_epsilon",
                                "attention_dropout",
                                "classifier_dropout",
                                "qa_dropout",
                                "hidden_dim",
                                "d_ff",
                                "n_inner",
                                "encoder_ffn_dim",
                                "decoder_start_token_id",
                                "projection_dim",
                                "rope_theta"}) {
    try {
      (void)tiny_model(GetParam(), {}, '"' + key + R"(": [[]])");
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr(key));
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

TEST_P(Families, PaddingChangesNothing) {
  if (takes_pictures() || is({"whisper"})) {
    EXPECT_FAILS(
        tiny_model(GetParam())(input(), {ones({2, 5}), {}, {}, inputs().decoder_input_ids}), Value,
        "take no attention_mask");
    return;
  }
  const Transformer model = tiny_model(
      GetParam(),
      {.labels = is({"clip"}) ? std::vector<std::string>() : std::vector<std::string>{"a", "b"}});
  const auto pooled = [&](const Tensor& tokens, const Tensor& mask) {
    const TransformerOutput output = model(tokens, {mask});
    return is({"clip"}) ? output.pooler_output : output.logits;
  };
  const Tensor padded = cat({ids(), tensor({{0, 0, 0}, {7, 7, 7}})}, 1);
  EXPECT_THAT(pooled(padded, arange(10).unsqueeze(0) < 7), IsNear(pooled(ids(), {}), 1e-4));
}

TEST_P(Families, ACacheGivesWhatTheWholeForwardDoes) {
  const Transformer model = tiny_model(GetParam());
  KeyValueCache cache;
  if (!is_decoder() && !has_decoder()) {
    EXPECT_FAILS(model(input(), {.cache = &cache}), Value, "KV cache");
    return;
  }
  std::vector<Tensor> steps;
  for (const Tensor& part : split_with_sizes(ids(), {4, 1, 2}, 1)) {
    steps.push_back(has_decoder()
                        ? model(input(), {.decoder_input_ids = part, .cache = &cache}).logits
                        : model(part, {.cache = &cache}).logits);
  }
  EXPECT_EQ(cache.length(), 7);
  EXPECT_THAT(cat(steps, 1), IsNear(result(model), 1e-4));
}

TEST_P(Families, LoraLearnsAndIsMergedIntoASave) {
  const bool takes_labels = !is({"whisper", "clip"});
  HeadOptions head{.generator = Generator(3)};
  if (takes_labels) head.labels = {"no", "yes"};
  Transformer model = reloaded(tiny_model(GetParam()), head);
  nn::add_lora(model, {.r = 2, .generator = Generator(4)});
  optim::Adam optimizer(model.parameters(), {.lr = 0.01});
  const auto loss = [&] { return cross_entropy(result(model).flatten(1), arange(2)); };
  const auto before = loss().item<double>();
  for (int step = 0; step < 10; ++step) {
    optimizer.zero_grad();
    loss().backward();
    optimizer.step();
  }
  EXPECT_LT(loss().item<double>(), before * 0.9);
  const Transformer again = reloaded(model);
  EXPECT_FALSE(nn::has_lora(again));
  EXPECT_EQ(again.labels(), model.labels());
  EXPECT_THAT(result(again), IsNear(result(model), 1e-3));
}

TEST_P(Families, HalfFloatsAndAutocastStayNearFloat32) {
  Transformer model = tiny_model(GetParam());
  const Tensor exact = result(model).flatten();
  const auto closeness = [&](const Tensor& x) {
    return cosine_similarity(x.flatten().to(DType::Float32), exact, 0).item<double>();
  };
  {
    const Autocast autocast(test_device().type(), {DType::BFloat16});
    EXPECT_GT(closeness(result(model)), 0.99);
  }
  model.to(DType::BFloat16);
  const Tensor x = is_floating_point(input().dtype()) ? input().to(DType::BFloat16) : input();
  const TransformerOutput output = model(x, inputs());
  EXPECT_EQ(output.last_hidden_state.dtype(), DType::BFloat16);
  const Tensor last = output.logits.defined() ? output.logits : output.last_hidden_state;
  EXPECT_GT(closeness(is({"clip"}) ? output.pooler_output : last), 0.99);
}

std::vector<std::string> owners_of_parameters(const nn::Module& model) {
  std::vector<std::string> names;
  for (const auto& entry : model.named_parameters()) {
    if (!entry.first.ends_with(".bias"))
      names.push_back(entry.first.substr(0, entry.first.find(".weight")));
  }
  return names;
}

// A checkpoint stores an optimizer's state by the places of the parameters, so their order must
// stay.
TEST(Transformer, ParametersKeepTheOrderThatStoredOptimizersRelyOn) {
  const auto order = [](const char* family) {
    return owners_of_parameters(tiny_model(family, {}, R"("num_hidden_layers": 1)"));
  };
  const auto under = [](const std::string& prefix, std::vector<std::string> before,
                        const std::vector<std::string>& block,
                        const std::vector<std::string>& after) {
    for (const std::string& name : block) before.push_back(prefix + name);
    before.insert(before.end(), after.begin(), after.end());
    return before;
  };
  EXPECT_EQ(order("bert"),
            under("encoder.layer.0.",
                  {"embeddings.word_embeddings", "embeddings.position_embeddings",
                   "embeddings.token_type_embeddings", "embeddings.LayerNorm"},
                  {"attention.self.query", "attention.self.key", "attention.self.value",
                   "attention.output.dense", "attention.output.LayerNorm", "intermediate.dense",
                   "output.dense", "output.LayerNorm"},
                  {"pooler.dense"}));
  EXPECT_EQ(order("gpt2"),
            under("transformer.h.0.", {"transformer.wte", "transformer.wpe"},
                  {"ln_1", "attn.c_attn", "attn.c_proj", "ln_2", "mlp.c_fc", "mlp.c_proj"},
                  {"transformer.ln_f"}));
  EXPECT_EQ(order("llama"), under("model.layers.0.", {"model.embed_tokens"},
                                  {"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj",
                                   "self_attn.o_proj", "mlp.gate_proj", "mlp.up_proj",
                                   "mlp.down_proj", "input_layernorm", "post_attention_layernorm"},
                                  {"model.norm", "lm_head"}));
  EXPECT_EQ(order("vit"),
            under("vit.encoder.layer.0.",
                  {"vit.embeddings.cls_token", "vit.embeddings.position_embeddings",
                   "vit.embeddings.patch_embeddings.projection"},
                  {"attention.attention.query", "attention.attention.key",
                   "attention.attention.value", "attention.output.dense", "intermediate.dense",
                   "output.dense", "layernorm_before", "layernorm_after"},
                  {"vit.layernorm", "classifier"}));
}

TEST(Transformer, AWindowHidesWhatIsFurtherAway) {
  const Transformer model = tiny_model("mistral", {}, R"("num_hidden_layers": 1)");
  const auto last = [&](const Tensor& ids) { return model(ids, {.logits_to_keep = 1}).logits; };
  EXPECT_THAT(last(tensor({{9, 4, 5, 6}})), IsNear(last(tensor({{8, 4, 5, 6}})), 1e-6));
  EXPECT_THAT(last(tensor({{9, 4, 5, 6}})), Not(IsNear(last(tensor({{9, 7, 5, 6}})), 1e-3)));
}

TEST(Transformer, HooksOnSubmodulesSeeTheirOwnOutputs) {
  Transformer model = tiny_model("llama");
  const Tensor ids = tensor({{4, 5, 6}});
  const Tensor plain = model(ids).logits;
  Tensor block_input;
  const auto first =
      model.get_submodule("model.layers.0")
          .register_forward_hook(
              [&](const nn::Module&, const std::vector<Tensor>& inputs, const Tensor&) {
                block_input = inputs[0];
                return Tensor();
              });
  Tensor error;
  auto& down = dynamic_cast<nn::Linear&>(model.get_submodule("model.layers.1.mlp.down_proj"));
  const auto second = down.register_forward_hook(
      [&](const nn::Module&, const std::vector<Tensor>& inputs, const Tensor& y) {
        error = y - matmul(inputs[0], down.weight.t());
        return Tensor();
      });
  EXPECT_THAT(model(ids).logits, IsNear(plain, 1e-5));
  EXPECT_THAT(block_input,
              IsNear(embedding(ids, model.get_parameter("model.embed_tokens.weight"))));
  EXPECT_THAT(error, IsNear(zeros({1, 3, 16}), 1e-5));
  EXPECT_FAILS(model.get_submodule("model.layers.0.mlp"), Value,
               R"(such as "model.layers.0.mlp.gate_proj")");
}

TEST(Transformer, HooksReachTheConvolutionsOfSound) {
  Transformer model = tiny_model("whisper");
  Shape seen;
  const auto hook = model.get_submodule("model.encoder.conv2")
                        .register_forward_hook(
                            [&](const nn::Module&, const std::vector<Tensor>&, const Tensor& y) {
                              seen = y.shape();
                              return Tensor();
                            });
  (void)model(ones({1, 4, 12}), {.decoder_input_ids = tensor({{2}})});
  EXPECT_EQ(seen, Shape({1, 16, 6}));
}

using Heads = WithFolder;

TEST_F(Heads, ANewOneNeedsLabelsThatSuitIt) {
  tiny_model("bert", {Head::LanguageModel}).save_pretrained(folder);
  const auto load = [&](const HeadOptions& head) {
    return Transformer::from_pretrained(folder.string(), {test_device()}, head);
  };
  EXPECT_FAILS(load({Head::TokenClassification}), Value, "name that head's labels");
  EXPECT_FAILS(load({.labels = {"a", "a"}}), Value, R"(the label "a" is given twice)");
  EXPECT_FAILS(load({Head::QuestionAnswering, {"a"}}), Value, "labels were given");
  EXPECT_FAILS(tiny_model("whisper", {.labels = {"a"}}), Value,
               "cannot have a classification head");

  const Transformer tagger = load({Head::TokenClassification, {"O", "B-\"x\""}});
  EXPECT_FALSE(tagger.state_dict().contains("cls.predictions.bias"));
  tagger.save_pretrained(folder);
  EXPECT_EQ(load({}).head(), Head::TokenClassification);
  EXPECT_THAT(load({}).labels(), ElementsAre("O", "B-\"x\""));
}

TEST_F(Heads, ASaveHasJustTheTensorsOfTransformersClass) {
  tiny_model("bert").save_pretrained(folder);
  const auto has_pooler = [&](Head head) {
    const Transformer model = Transformer::from_pretrained(folder.string(), {}, {head, {"a", "b"}});
    return model.state_dict().contains("bert.pooler.dense.weight");
  };
  EXPECT_TRUE(has_pooler(Head::Classification));
  EXPECT_FALSE(has_pooler(Head::TokenClassification));

  for (const bool tied : {true, false}) {
    tiny_model("bert", {Head::LanguageModel}, tied ? "" : R"("tie_word_embeddings": false)")
        .save_pretrained(folder);
    const StateDict saved = load(folder / "model.safetensors");
    EXPECT_TRUE(saved.contains("cls.predictions.bias"));
    EXPECT_NE(saved.contains("cls.predictions.decoder.bias"), tied);
  }
}

TEST_F(Heads, OneThatIsNotRunIsSavedAgain) {
  const Transformer whole = tiny_model("roberta", {Head::LanguageModel});
  whole.save_pretrained(folder);
  Transformer::from_pretrained(folder.string(), {}, {Head::None}).save_pretrained(folder);
  const Tensor ids = tensor({{4, 5, 6}});
  EXPECT_THAT(Transformer::from_pretrained(folder.string(), {test_device()})(ids).logits,
              IsNear(whole(ids).logits, 1e-5));
}

TEST_F(Heads, MergingAnAdapterIntoATiedOneUntiesIt) {
  Transformer model = tiny_model("gpt2");
  nn::add_lora(model, {.target_modules = {"lm_head"}});
  model.get_parameter("lm_head.lora_B.weight").detach().fill_(0.5);
  model.save_pretrained(folder);
  const Tensor ids = tensor({{4, 5, 6}});
  EXPECT_THAT(model.config(), testing::HasSubstr(R"("tie_word_embeddings": false)"));
  EXPECT_THAT(Transformer::from_pretrained(folder.string(), {test_device()})(ids).logits,
              IsNear(model(ids).logits, 1e-4));
}

TEST_F(Heads, AnAdapterBringsTheNewHeadThatItWasTrainedWith) {
  tiny_model("distilbert").save_pretrained(folder / "base");
  const auto with_new_head = [&](std::uint64_t seed) {
    return Transformer::from_pretrained((folder / "base").string(), {test_device()},
                                        {.labels = {"a", "b"}, .generator = Generator(seed)});
  };
  Transformer tuned = with_new_head(1);
  nn::add_lora(tuned, {.target_modules = {"q_lin"}});
  save_adapter(tuned, folder / "adapter");
  Transformer served = with_new_head(2);
  load_adapter(served, (folder / "adapter").string());
  const Tensor ids = tensor({{4, 5, 6}});
  EXPECT_THAT(served(ids).logits, IsNear(tuned(ids).logits, 1e-5));
}

TEST_F(Heads, ASaveLeavesTheFilesOfAFolderThatHasNoModel) {
  (void)write("config.json", "mine");
  EXPECT_FAILS(tiny_model("bert").save_pretrained(folder), Io, "belongs to no saved model");
  EXPECT_EQ(read(folder / "config.json"), "mine");
}

TEST_F(Heads, ANetworkSavedAloneLeavesTheFoldersTokenizer) {
  (void)write("tokenizer.json", "{}");
  tiny_model("bert").save_pretrained(folder);
  EXPECT_TRUE(exists(folder / "tokenizer.json"));
}

}  // namespace
}  // namespace wick::models
