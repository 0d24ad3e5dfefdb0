#include <wick/models/adapter.hpp>

#include <regex>
#include <set>

#include "text_models.hpp"

namespace wick::models {
namespace {

using TextCheckpoint = WithTextModel;

StateDict replaced(const StateDict& state, const char* pattern, const char* replacement) {
  StateDict result;
  for (const auto& [name, tensor] : state)
    result.set(std::regex_replace(name, std::regex(pattern), replacement), tensor);
  return result;
}

Tensor some_ids() { return tensor({{2, 5, 7, 1, 9, 3}}); }

TEST_F(TextCheckpoint, BertComesFromUnderAHeadAndFromOldNames) {
  const auto bert = seeded<Bert>(kTinyBert);
  StateDict old = replaced(bert.state_dict(), "^", "bert.");
  old = replaced(replaced(old, "Norm.weight", "Norm.gamma"), "Norm.bias", "Norm.beta");
  old.set("bert.embeddings.position_ids", arange(20).unsqueeze(0));
  old.set("cls.predictions.bias", zeros({12}));
  put_weights(old);
  put_config(kTinyBertKeys, R"("architectures": ["BertForMaskedLM"])");
  EXPECT_THAT(loaded<Bert>()(some_ids()).pooler_output, IsNear(bert(some_ids()).pooler_output));

  old.erase("bert.pooler.dense.weight");
  old.erase("bert.pooler.dense.bias");
  put_weights(old);
  EXPECT_FALSE(loaded<Bert>()(some_ids()).pooler_output.defined());
}

std::set<std::string> names_of(const StateDict& state) {
  std::set<std::string> names;
  for (const auto& entry : state) names.insert(entry.first);
  return names;
}

TEST_F(TextCheckpoint, ASaveHasBertsHeadUnlessTheEncoderAloneIsAskedFor) {
  const auto bert = seeded<Bert>(kTinyBert);
  StateDict file = replaced(bert.state_dict(), "^", "bert.");
  file.set("classifier.weight", arange(32).view({2, 16}) * 0.5);
  file.set("classifier.bias", tensor({3.0, 4.0}));
  put_weights(file);
  put_config(kTinyBertKeys, R"("architectures": ["BertForSequenceClassification"])");
  put_weights(loaded<Bert>().state_dict());
  const StateDict saved = load(folder / "model.safetensors", {test_device()});
  ASSERT_EQ(names_of(saved), names_of(file));
  for (const auto& [name, tensor] : file)
    EXPECT_EQ(bits_of(saved.at(name)), bits_of(tensor)) << name;
  EXPECT_EQ(loaded<Bert>().parameters().size(), bert.parameters().size());

  const Bert alone = Bert::from_pretrained(folder.string(), {.encoder_only = true});
  EXPECT_EQ(names_of(alone.state_dict()), names_of(bert.state_dict()));
}

TEST_F(TextCheckpoint, AMaskedModelsTiedDecoderFollowsTheEmbedding) {
  constexpr const char* kWords = "bert.embeddings.word_embeddings.weight";
  constexpr const char* kDecoder = "cls.predictions.decoder.weight";
  StateDict file = replaced(seeded<Bert>(kTinyBert).state_dict(), "^", "bert.");
  file.set(kDecoder, file.at(kWords));
  put_weights(file);
  const auto decoder_after_a_change = [&](const char* more) {
    put_config(kTinyBertKeys, more);
    const Bert bert = loaded<Bert>();
    bert.get_parameter(kWords).detach().add_(1);
    return bert.state_dict().at(kDecoder);
  };
  EXPECT_THAT(decoder_after_a_change(""), IsNear(file.at(kWords) + 1));
  EXPECT_THAT(decoder_after_a_change(R"("tie_word_embeddings": false)"), IsNear(file.at(kWords)));
}

TEST_F(TextCheckpoint, GPT2ComesWithoutItsPrefixAndWithItsMasks) {
  const auto gpt2 = seeded<GPT2>(kTinyGPT2);
  StateDict old = replaced(gpt2.state_dict(), "^transformer.", "");
  EXPECT_EQ(old.at("h.0.attn.c_attn.weight").shape(), Shape({16, 48}));
  old.erase("lm_head.weight");
  old.set("h.0.attn.bias", ones({1, 1, 64, 64}));
  old.set("h.0.attn.masked_bias", tensor(-1e4));
  put_weights(old);
  put_config(kTinyGPT2Keys);
  const auto model = loaded<CausalLM>();
  EXPECT_FALSE(model->training());
  EXPECT_THAT(model->forward(some_ids()), IsNear(gpt2(some_ids())));
  EXPECT_TRUE(model->get_parameter("lm_head.weight")
                  .is_same(model->get_parameter("transformer.wte.weight")));
}

TEST_F(TextCheckpoint, QuantizingReachesEachProductOfGPT2) {
  const auto gpt2 = seeded<GPT2>(kTinyGPT2);
  put_weights(gpt2.state_dict());
  put_config(kTinyGPT2Keys);
  const GPT2 model = GPT2::from_pretrained(folder.string(), {test_device(), {}, DType::Int8});
  int quantized = 0;
  for (const auto& [name, tensor] : model.state_dict())
    quantized += tensor.dtype() == DType::Int8 ? 1 : 0;
  EXPECT_EQ(quantized, 2 * 4 + 1);
  EXPECT_EQ(model.vocab_size(), 12);
  const Tensor exact = gpt2(some_ids());
  const NoGrad no_grad;
  EXPECT_GT(cosine_similarity(model(some_ids()), exact, -1).min().item<double>(), 0.995);
}

TEST_F(TextCheckpoint, AHeadIsTiedOnlyIfTheConfigAndTheFileAgree) {
  const auto llama = seeded<Llama>(kTinyLlama);
  StateDict state = llama.state_dict();
  state.set("model.layers.0.self_attn.rotary_emb.inv_freq", ones({2}));
  put_weights(state);
  put_config(kTinyLlamaKeys, R"("tie_word_embeddings": true)");
  EXPECT_THAT(loaded<Llama>()(some_ids()), IsNear(llama(some_ids())));

  state.set("lm_head.weight", state.at("model.embed_tokens.weight"));
  put_weights(state);
  EXPECT_EQ(loaded<Llama>().parameters().size(), llama.parameters().size() - 1);

  state.erase("lm_head.weight");
  put_weights(state);
  EXPECT_TRUE(loaded<Llama>().config().tie_word_embeddings);
  put_config(kTinyLlamaKeys);
  EXPECT_FAILS(loaded<Llama>(), Value, "lm_head.weight");
}

TEST_F(TextCheckpoint, WeightsKeepTheDTypeOfMostOfTheFile) {
  auto llama = seeded<Llama>(kTinyLlama);
  llama.to(DType::BFloat16);
  StateDict state = llama.state_dict();
  state.set("model.norm.weight", ones({16}));
  put_weights(state);
  put_config(kTinyLlamaKeys);
  EXPECT_EQ(bits_of(loaded<Llama>()(some_ids())), bits_of(llama(some_ids())));
  const auto wide = Llama::from_pretrained(folder.string(), {test_device(), DType::Float64});
  EXPECT_EQ(wide(some_ids()).dtype(), DType::Float64);
}

TEST_F(TextCheckpoint, LoadingTakesTheMemoryOfTheFileWhateverTheConfigClaims) {
  put_weights(seeded<Llama>(kTinyLlama).state_dict());
  const auto most = static_cast<int64_t>(file_size(folder / "model.safetensors")) * 11 / 10;
  const int64_t before = memory_stats().allocated_bytes;
  reset_peak_memory_stats();
  const auto load_with = [&](const char* more) {
    put_config(kTinyLlamaKeys, more);
    return Llama::from_pretrained(folder.string());
  };
  EXPECT_NO_THROW(load_with(""));
  EXPECT_FAILS(load_with(R"("vocab_size": 2000000000)"), Shape, "[2000000000, 16] in the model");
  EXPECT_FAILS(load_with(R"("intermediate_size": 16000000)"), Shape, "gate_proj.weight");
  EXPECT_FAILS(load_with(R"("num_hidden_layers": 3)"), Value, "model.layers.2.");
  EXPECT_FAILS(load_with(R"("num_hidden_layers": 1)"), Value, "model.layers.1.");
  EXPECT_FAILS(load_with(R"("num_hidden_layers": 99999999999)"), Value, "num_hidden_layers must");
  EXPECT_LE(memory_stats().peak_allocated_bytes - before, most);
}

TEST_F(TextCheckpoint, RopeScalingIsReadInEachSpelling) {
  LlamaConfig config = kTinyLlama;
  config.rope_parameters = {.rope_type = RopeType::Linear, .rope_theta = 50, .factor = 4};
  const auto llama = seeded<Llama>(config);
  put_weights(llama.state_dict());
  for (const char* keys :
       {R"("rope_theta": 50, "rope_scaling": {"type": "linear", "factor": 4})",
        R"("rope_theta": 50, "rope_scaling": {"rope_type": "linear", "factor": 4.0})",
        R"("rope_parameters": {"rope_type": "linear", "factor": 4, "rope_theta": 50})"}) {
    put_config(kTinyLlamaKeys, keys);
    EXPECT_THAT(loaded<Llama>()(some_ids()), IsNear(llama(some_ids()))) << keys;
  }
  put_config(kTinyLlamaKeys, R"("rope_theta": 50, "rope_scaling": null)");
  EXPECT_THAT(loaded<Llama>()(some_ids()), Not(IsNear(llama(some_ids()), 1e-2)));
}

TEST_F(TextCheckpoint, WhatWouldChangeTheResultIsRefusedByName) {
  using Cases = std::initializer_list<std::pair<const char*, const char*>>;
  for (const auto& [keys, message] :
       Cases{{R"("model_type": "mixtral")", R"(model_type is "mixtral")"},
             {R"("architectures": ["LlamaForTokenClassification"])", "LlamaForTokenClassification"},
             {R"("rope_scaling": {"type": "mrope"})", R"(rope_scaling.type is "mrope")"},
             {R"("rope_parameters": {"rope_type": "longrope"})", "short_factor is missing"},
             {R"("rope_scaling": {"rope_type": "llama3"})", "rope_scaling.factor is missing"},
             {R"("rope_scaling": {"factor": 2})", "a factor needs a type"},
             {R"("partial_rotary_factor": 0.5)", "partial_rotary_factor"},
             {R"("hidden_act": "relu2")", R"(hidden_act is "relu2")"},
             {R"("quantization_config": {"bits": 4})", "quantization_config"},
             {R"("auto_map": {"AutoModel": "own.Model"})", "auto_map"},
             {R"("sliding_window": 8)", "sliding_window"},
             {R"("hidden_size": "16")", "hidden_size"}}) {
    put_config(kTinyLlamaKeys, keys);
    EXPECT_FAILS(loaded<CausalLM>(), Format, message);
  }
  for (const auto& [keys, message] : Cases{{R"("position_embedding_type": "alibi")", "alibi"},
                                           {R"("is_decoder": true)", "is_decoder"},
                                           {R"("pruned_heads": {"0": [1]})", "pruned_heads"},
                                           {R"("model_type": "roberta")", "roberta"}}) {
    put_config(kTinyBertKeys, keys);
    EXPECT_FAILS(loaded<Bert>(), Format, message);
  }
  put_config(kTinyGPT2Keys, R"("add_cross_attention": true)");
  EXPECT_FAILS(loaded<GPT2>(), Format, "add_cross_attention");
}

TEST_F(TextCheckpoint, TheScalesOfFloat8WeightsAreNeverIgnored) {
  put_config(kTinyLlamaKeys);
  for (const std::string scale : {"model.layers.0.mlp.up_proj.weight_scale_inv",
                                  "model.embed_tokens.scale_weight", "lm_head.weight_scale"}) {
    StateDict state = seeded<Llama>(kTinyLlama).state_dict();
    state.set(scale, ones({1}));
    put_weights(state);
    EXPECT_FAILS(loaded<Llama>(), Value, "no place for \"" + scale);
  }
}

TEST_F(TextCheckpoint, ATensorUnderTheRunningHeadIsNeverIgnored) {
  StateDict state = seeded<Llama>(kTinyLlama).state_dict();
  state.set("lm_head.bias", ones({12}));
  put_weights(state);
  put_config(kTinyLlamaKeys);
  EXPECT_FAILS(loaded<Llama>(), Value, R"(no place for "lm_head.bias")");
}

TEST_F(TextCheckpoint, ASaveDescribesWhatTheModelHasNow) {
  auto llama = seeded<Llama>(kTinyLlama);
  llama.set_eos_token_ids({4, 7});
  llama.save_pretrained(folder);
  EXPECT_THAT(loaded<Llama>().eos_token_ids(), ElementsAre(4, 7));

  put_weights(replaced(seeded<Bert>(kTinyBert).state_dict(), "^", "bert."));
  put_config(kTinyBertKeys, R"("architectures": ["BertForPreTraining"])");
  EXPECT_THAT(Transformer::from_pretrained(folder.string(), {.encoder_only = true}).config(),
              testing::HasSubstr(R"(["BertModel"])"));
}

TEST_F(TextCheckpoint, AnAdapterBesideTheModelIsAppliedAndOneAloneIsRefused) {
  auto gpt2 = seeded<GPT2>(kTinyGPT2);
  gpt2.save_pretrained(folder);
  nn::add_lora(gpt2);
  gpt2.get_parameter("transformer.h.0.attn.c_attn.lora_B.weight").detach().fill_(0.5);
  EXPECT_FAILS(save_adapter(gpt2, folder), Io, "a folder of its own");
  save_adapter(gpt2, folder / "adapter");
  copy(folder / "adapter", folder);
  EXPECT_THAT(loaded<GPT2>()(some_ids()), IsNear(gpt2(some_ids()), 1e-5));
  remove(folder / "config.json");
  EXPECT_FAILS(loaded<GPT2>(), Format, "load its base model");
}

TEST(TextConfig, RefusesSizesThatMakeNoNetwork) {
  EXPECT_FAILS(Bert({.num_attention_heads = 0}), Value, "num_attention_heads must be from 1");
  EXPECT_FAILS(Bert({.pad_token_id = 30522}), Value, "pad_token_id");
  EXPECT_FAILS(GPT2({.n_head = 5}), Value, "n_embd, 768, must be a multiple of its n_head, 5");
  EXPECT_FAILS(GPT2({.attn_pdrop = 2}), Value, "attn_pdrop");
  EXPECT_FAILS(Llama({.num_key_value_heads = 5}), Value, "num_key_value_heads");
  EXPECT_FAILS(Llama({.head_dim = 7}), Value, "head_dim must be even");
}

}  // namespace
}  // namespace wick::models
