// Models in GGUF files. conformance/gguf_*.py compare them with transformers and llama.cpp.
#include <wick/models.hpp>

#include "io/gguf_fixtures.hpp"
#include "models/hub/model_folder.hpp"
#include "tiny_families.hpp"

namespace wick::models {
namespace {

using fixtures::gguf_count;
using fixtures::gguf_list;
using fixtures::gguf_of;
using fixtures::gguf_real;
using fixtures::gguf_text;
using fixtures::gguf_texts;

/// Rows of 32 fit the blocks, and the rest is what GGUF's architectures fix.
constexpr std::string_view kConvertible =
    R"("hidden_size": 32, "intermediate_size": 64, "n_inner": 64, "head_dim": 16,
    "query_pre_attn_scalar": 16, "use_sliding_window": false)";

class WithGguf : public WithFolder {
 protected:
  static Tensor states(const Transformer& model) {
    const Tensor ids = tensor({{2, 5, 7, 4, 9, 6, 3}}, {.device = model.device()});
    const TransformerOutput output = model(ids);
    return (output.logits.defined() ? output.logits : output.last_hidden_state).to(Device::cpu());
  }

  /// Saves a random model in the folder "model", and returns its outputs.
  Tensor save_model(const std::string& family, const std::string& more = "") const {
    const Transformer model = tiny_model(family, {}, std::string(kConvertible) + more);
    model.save_pretrained(source());
    return states(model);
  }

  [[nodiscard]] std::string source() const { return (folder / "model").string(); }
  std::string converted(const GgufOptions& options = {}) const {
    convert_to_gguf(source(), folder / "model.gguf", options);
    return (folder / "model.gguf").string();
  }
};

class GgufFamilies : public WithGguf, public testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(Each, GgufFamilies,
                         testing::Values("bert", "gpt2", "llama", "mistral", "qwen2", "qwen3",
                                         "gemma3_text", "phi3"),
                         [](const auto& info) { return info.param; });

TEST_P(GgufFamilies, AConvertedModelGivesTheSameOutputs) {
  const Tensor expected = save_model(GetParam());
  EXPECT_THAT(states(Transformer::from_pretrained(converted(), {test_device()})),
              IsNear(expected, 1e-4));
  EXPECT_EQ(model_type(converted()), GetParam());
}

TEST_P(GgufFamilies, AQuantizedFileHoldsWhatQuantizingAtLoadGives) {
  save_model(GetParam());
  const std::string file = converted({.quantize = BlockFormat::Q4_0});
  const Transformer direct =
      Transformer::from_pretrained(source(), {.quantize = BlockFormat::Q4_0});
  EXPECT_THAT(states(Transformer::from_pretrained(file)), IsNear(states(direct), 1e-5));

  // With a dtype, or on another device, the blocks are dequantized.
  const StateDict floats =
      Transformer::from_pretrained(file, {test_device(), DType::Float32}).named_parameters();
  const StateDict blocks = direct.named_buffers();
  EXPECT_GT(blocks.size(), 8);
  for (const auto& [name, x] : blocks) {
    const std::size_t mark = name.rfind("weight_") + 6;
    const Tensor expected = dequantize_blocks(x, *block_format_named(name.substr(mark + 1)));
    const bool is_conv1d = GetParam() == "gpt2" && name.find(".h.") != std::string::npos;
    EXPECT_EQ(bits_of(floats.at(name.substr(0, mark))),
              bits_of(is_conv1d ? expected.t() : expected))
        << name;
  }
}

TEST_F(WithGguf, GemmaWithOnlySlidingLayersHasStrayRopeKeys) {
  const std::string start = R"(, "sliding_window_pattern": 6, "rope_parameters": {)";
  const std::string own =
      R"("full_attention": {"rope_theta": 900}, "sliding_attention": {"rope_theta": 20}})";
  const Tensor expected = save_model("gemma3_text", start + own);
  save_model("gemma3_text", start + R"("rope_type": "default", "rope_theta": null, )" + own);
  for (const std::string& name : {source(), converted()})
    EXPECT_THAT(states(Transformer::from_pretrained(name, {test_device()})),
                IsNear(expected, 1e-4));
  EXPECT_FAILS(save_model("gemma3_text", start + R"("rope_theta": 20})"), Format,
               "under full_attention and sliding_attention");
}

TEST_F(WithGguf, AFileSystemCanHoldTheFile) {
  struct OneFile : FileSystem {
    [[nodiscard]] std::optional<int64_t> size(const std::string& path) const override {
      return path == "in/m.gguf" ? std::optional<int64_t>(bytes.size()) : std::nullopt;
    }
    void read(const std::string& /*path*/, std::span<std::byte> contents) const override {
      std::ranges::copy(std::as_bytes(std::span(bytes)), contents.begin());
    }
    std::string bytes;
  } files;
  const Tensor expected = save_model("llama");
  files.bytes = read(converted());
  EXPECT_THAT(states(Transformer::from_pretrained("in/m.gguf", {.files = &files})),
              IsNear(expected, 1e-4));
  EXPECT_FAILS(Transformer::from_pretrained("m.gguf", {.files = &files}), Io, "has no m.gguf");
}

TEST_F(WithGguf, WhatTheFormatCannotHoldIsRefusedAndNothingIsWritten) {
  const auto convert = [&](const std::string& family, const std::string& more) {
    save_model(family, more);
    converted();
  };
  EXPECT_FAILS(convert("roberta", ""), Format, "only of decoders and of BERT");
  EXPECT_FAILS(convert("llama", R"(, "hidden_act": "relu")"), Value, "the activation relu");
  EXPECT_FAILS(convert("qwen2", R"(, "use_sliding_window": true)"), Value, "use_sliding_window");
  EXPECT_FAILS(convert("gemma3_text", R"(, "query_pre_attn_scalar": 9)"), Value, "root of 16");
  EXPECT_FAILS(convert("llama", R"(, "rope_scaling": {"type": "dynamic", "factor": 2})"), Value,
               "rope_scaling");
  EXPECT_FAILS(converted({.quantize = DType::Int8}), Value, "q8_0");
  EXPECT_FALSE(exists(folder / "model.gguf"));
}

class GgufKeys : public WithFolder {
 protected:
  /// A file of a Llama that lacks most tensors, with `more` in place of its own keys.
  std::string file(fixtures::GgufKeys more,
                   const std::string& tensor = "output_norm.weight") const {
    more.insert({{"general.architecture", gguf_text("llama")},
                 {"llama.attention.layer_norm_rms_epsilon", gguf_real(1e-5F)},
                 {"llama.attention.head_count", gguf_count(1)}});
    for (const char* key :
         {"embedding_length", "block_count", "context_length", "feed_forward_length"})
      more.emplace(std::string("llama.") + key, gguf_count(2));
    const std::string data(8, '\0');
    return write("m.gguf",
                 gguf_of(more, {{"token_embd.weight", {2, 1}, 0, data}, {tensor, {2}, 0, data}}));
  }

  static fixtures::GgufKeys sentence_piece() {
    const auto types = {2, 3, 3, 3, 6, 1, 1, 1, 1, 1, 1, 5};
    std::vector<std::string> type_list;
    std::vector<std::string> scores;
    for (const int type : types) {
      type_list.push_back(gguf_count(type));
      scores.push_back(gguf_real(-static_cast<float>(scores.size())));
    }
    return {{"tokenizer.ggml.model", gguf_text("llama")},
            {"tokenizer.ggml.tokens", gguf_texts({"<unk>", "<s>", "</s>", "<|im_end|>", "<0x21>",
                                                  "▁", "a", "b", "ba", "ab", "▁a", "[PAD11]"})},
            {"tokenizer.ggml.token_type", gguf_list(type_list)},
            {"tokenizer.ggml.scores", gguf_list(scores)}};
  }
};

TEST_F(GgufKeys, AnythingUnknownThatCouldChangeTheResultIsRefusedByName) {
  const auto loading = [&](const std::string& key, const std::string& value) {
    (void)CausalLM::from_pretrained(file({{key, value}}));
  };
  EXPECT_FAILS(loading("general.architecture", gguf_text("mamba")), Format, R"("mamba")");
  EXPECT_FAILS(loading("general.type", gguf_text("adapter")), Format, R"("adapter")");
  EXPECT_FAILS(loading("llama.expert_count", gguf_count(8)), Format, "mixtures of experts");
  EXPECT_FAILS(loading("llama.logit_scale", gguf_real(2)), Format, "llama.logit_scale");
  EXPECT_FAILS(loading("llama.rope.scaling.type", gguf_text("odd")), Format, R"("odd")");
  EXPECT_FAILS(CausalLM::from_pretrained(file({}, "blk.0.ssm_a")), Format, R"("blk.0.ssm_a")");
  EXPECT_FAILS(CausalLM::from_pretrained(file({})), Value, "lacks");
  EXPECT_FAILS(Tokenizer::from_pretrained(file({})), Io, "stands for tokenizer.json");

  fixtures::GgufKeys keys = sentence_piece();
  keys["tokenizer.ggml.model"] = gguf_text("t5");
  EXPECT_FAILS(Tokenizer::from_pretrained(file(keys)), Format, R"("t5")");
  keys["tokenizer.ggml.model"] = gguf_text("gpt2");
  keys["tokenizer.ggml.pre"] = gguf_text("viking");
  EXPECT_FAILS(Tokenizer::from_pretrained(file(keys)), Format, R"("viking")");
}

TEST_F(GgufKeys, OtherFilesAreNamedForWhatTheyAre) {
  const auto pointer = write("a.gguf", "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_FAILS(CausalLM::from_pretrained(pointer.string()), Format, "Git LFS pointer");
  EXPECT_FAILS(CausalLM::from_pretrained(write("b.gguf", "not one at all").string()), Format,
               "is not a GGUF file");
  EXPECT_FAILS(CausalLM::from_pretrained("models/absent.gguf"), Io, "there is no file");
}

TEST_F(GgufKeys, EachEndTokenIsListedOnceInOrder) {
  const std::string path =
      file({{"tokenizer.ggml.model", gguf_text("llama")},
            {"tokenizer.ggml.tokens", gguf_texts({"<unk>", "<|end|>", "<|end|>", "<|end|>"})},
            {"tokenizer.ggml.eot_token_id", gguf_count(2)}});
  const Json settings = ModelFolder(path, nullptr).json("generation_config.json");
  std::vector<int64_t> ends;
  for (const Json& id : settings["eos_token_id"].items()) ends.push_back(id.integer());
  EXPECT_THAT(ends, ElementsAre(2, 1, 3));
}

TEST_F(GgufKeys, SentencePieceMergesByScoreAndFallsBackToBytes) {
  const Tokenizer tokenizer = Tokenizer::from_pretrained(file(sentence_piece()));
  // "ba" has a higher score than "ab", which has a higher one than "▁a".
  const std::vector<int64_t> ids = tokenizer.encode("aba ab!<|im_end|>").input_ids;
  EXPECT_THAT(ids, ElementsAre(1, 10, 8, 5, 9, 4, 3));
  EXPECT_EQ(tokenizer.decode(ids, {.skip_special_tokens = true}), "aba ab!");
  EXPECT_EQ(tokenizer.vocab_size(), 11);
}

}  // namespace
}  // namespace wick::models
