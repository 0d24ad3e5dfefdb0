// From a `Spec` to a GGUF file's keys. An architecture fixes much that a config could choose, so a
// model that chooses otherwise is refused.
#include "models/tasks/gguf/settings.hpp"

#include <wick/from_values.hpp>
#include <wick/ops.hpp>

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "models/families/config.hpp"

namespace wick::models::gguf {
namespace {

using std::int64_t;

class SettingsWriter {
 public:
  SettingsWriter(const Architecture& architecture, const Spec& spec, Contents& contents)
      : name_(architecture.name),
        spec_(spec),
        stack_(spec.stack),
        attention_(stack_.blocks[0].attention),
        contents_(contents) {}

  void write() {
    check_fixed_settings();
    count("vocab_size", stack_.tokens()->vocab_size);
    count("context_length", stack_.max_length);
    count("embedding_length", stack_.width);
    count("block_count", std::ssize(stack_.blocks));
    count("feed_forward_length", stack_.blocks[0].feed_forward.width);
    count("attention.head_count", attention_.heads);
    count("attention.head_count_kv", attention_.kv_heads);
    count("attention.key_length", attention_.head_dim);
    count("attention.value_length", attention_.head_dim);
    number(stack_.norm.kind == NormKind::Layer ? "attention.layer_norm_epsilon"
                                               : "attention.layer_norm_rms_epsilon",
           stack_.norm.eps);
    if (name_ == "bert") {
      contents_.set_flag(key("attention.causal"), false);
      contents_.set_count("tokenizer.ggml.token_type_count", stack_.tokens()->type_count);
    }
    if (!stack_.ropes.empty()) write_rope(stack_.ropes[0]);
    name_ == "gemma3" ? write_gemma() : write_window();
  }

 private:
  [[nodiscard]] std::string key(std::string_view end) const { return text("{}.{}", name_, end); }
  void count(std::string_view end, int64_t value) { contents_.set_count(key(end), value); }
  void number(std::string_view end, double value) { contents_.set_number(key(end), value); }

  void check_fixed_settings() const {
    const Activation activation = stack_.blocks[0].feed_forward.activation;
    Activation usual = Activation::SiLU;
    if (name_ == "gpt2" || name_ == "gemma3") usual = Activation::GELUTanh;
    if (name_ == "bert") usual = Activation::GELU;
    if (activation != usual) refuse_feature(text("the activation {}", activation_name(activation)));
    if (stack_.causal == (name_ == "bert")) refuse_feature("bidirectional attention in a decoder");
    if ((name_ == "qwen2" || name_ == "phi3") &&
        attention_.heads * attention_.head_dim != stack_.width)
      refuse_feature("a head_dim other than hidden_size over num_attention_heads");
    if ((name_ == "qwen3" || name_ == "gemma3") && attention_.output_bias)
      refuse_feature("attention_bias");
    int64_t divisor = attention_.head_dim;
    if (name_ == "gemma3") {
      divisor = gemma_attention_divisor(std::ssize(stack_.blocks), stack_.width, attention_.heads,
                                        divisor);
    }
    const double scale = 1 / std::sqrt(divisor);
    for (const BlockSpec& block : stack_.blocks) {
      if (block.attention.scale.value_or(scale) != scale)
        refuse_feature(text("attention scores that are not divided by the root of {}", divisor));
    }
  }

  void add_factors(std::string name, const std::vector<double>& factors) {
    contents_.tensors.push_back(
        {std::move(name), files::gguf_type_of(DType::Float32), Shape{std::ssize(factors)},
         [factors] { return tensor(factors, {DType::Float32, Device::cpu()}); }});
  }

  void write_rope(const RopeSpec& rope) {
    number("rope.freq_base", rope.theta);
    count("rope.dimension_count", rope.dim);
    if (rope.scaling == RopeScaling::None) return;
    if (rope.scaling == RopeScaling::Linear) {
      contents_.set_text(key("rope.scaling.type"), "linear");
      number("rope.scaling.factor", rope.factor);
    } else if (rope.scaling == RopeScaling::Yarn && rope.truncate && rope.beta_fast == 32 &&
               rope.beta_slow == 1) {
      contents_.set_text(key("rope.scaling.type"), "yarn");
      number("rope.scaling.factor", rope.factor);
      count("rope.scaling.original_context_length", rope.original_length);
      number("rope.scaling.attn_factor", rope.attention_factor / yarn_magnitude(rope.factor));
    } else if (rope.scaling == RopeScaling::Llama3 && name_ == "llama") {
      const Llama3Scaling scaling{rope.theta, rope.factor, rope.low_freq_factor,
                                  rope.high_freq_factor, rope.original_length};
      std::vector<double> divisors;
      for (int64_t i = 0; i < rope.dim / 2; ++i)
        divisors.push_back(scaling.divisor(i, rope.dim / 2));
      add_factors("rope_freqs.weight", divisors);
    } else if (rope.scaling == RopeScaling::LongRope && (name_ == "llama" || name_ == "phi3")) {
      contents_.set_text(key("rope.scaling.type"), "longrope");
      count("rope.scaling.original_context_length", rope.original_length);
      number("rope.scaling.attn_factor", rope.attention_factor);
      add_factors("rope_factors_long.weight", rope.long_factor);
      add_factors("rope_factors_short.weight", rope.short_factor);
    } else {
      refuse_feature(text("this rope_scaling, in the architecture {}", name_));
    }
  }

  /// llama.cpp ignores the windows of Mistral and Phi-3. Their key is for Wick, which applies it.
  void write_window() {
    for (const BlockSpec& block : stack_.blocks) {
      if (name_.starts_with("qwen") && block.attention.window < stack_.max_length &&
          block.attention.window)
        refuse_feature("use_sliding_window");
    }
    if (attention_.window && !name_.starts_with("qwen"))
      count("attention.sliding_window", *attention_.window);
  }

  void write_gemma() {
    const RopeSpec& local = stack_.ropes[1];
    if (local.scaling != RopeScaling::None) refuse_feature("rope_scaling in its local layers");
    number("rope.freq_base_swa", local.theta);
    if (const std::optional<double> cap = spec_.heads.at(Head::LanguageModel).softcap)
      number("final_logit_softcapping", *cap);
    files::GgufValue pattern{files::GgufValue::Kind::Bool, true, std::ssize(stack_.blocks)};
    bool is_usual = true;
    for (const BlockSpec& block : stack_.blocks) {
      const std::optional<int64_t> window = block.attention.window;
      if (window) count("attention.sliding_window", *window);
      pattern.bytes += window ? '\1' : '\0';
      is_usual = is_usual && window.has_value() == (pattern.bytes.size() % 6 != 0);
    }
    if (!is_usual) contents_.metadata[key("attention.sliding_window_pattern")] = pattern;
  }

  std::string_view name_;
  const Spec& spec_;
  const StackSpec& stack_;
  const AttentionSpec& attention_;
  Contents& contents_;
};

}  // namespace

void add_settings(const Architecture& architecture, const Spec& spec, Contents& contents) {
  SettingsWriter(architecture, spec, contents).write();
}

}  // namespace wick::models::gguf
