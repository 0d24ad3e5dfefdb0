// From a GGUF file's keys to a config.json. The family's reader then checks the values.
#include <wick/ops.hpp>

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "models/hub/gguf/translation.hpp"
#include "models/hub/json_object.hpp"

namespace wick::models::gguf {
namespace {

using std::int64_t;

constexpr int64_t kMostSize = int64_t{1} << 31;

std::string flag_json(bool flag) { return flag ? "true" : "false"; }

std::string numbers_json(const std::vector<float>& numbers) {
  std::string list;
  for (const float number : numbers) list += text("{}{}", list.empty() ? "" : ", ", number);
  return '[' + list + ']';
}

class ConfigMaker {
 public:
  explicit ConfigMaker(const Model& model)
      : model_(model),
        name_(model.architecture().name),
        keys_(model, text("{}.", name_)),
        head_dim_(head_size(model)) {}

  std::string make() {
    read_common();
    if (name_ == "gpt2") {
      read_gpt2();
    } else if (name_ == "bert") {
      read_bert();
    } else {
      read_llama_like();
    }
    keys_.refuse_unread();
    // These keys say that the weights are in a rotated basis.
    Keys(model_, "prism.").refuse_unread();
    return json_text(config_, true);
  }

 private:
  void copy_count(const char* to, std::string_view key) {
    config_[to] = std::to_string(keys_[key].count(kMostSize));
  }
  void copy_number(const char* to, std::string_view key, std::optional<double> otherwise = {}) {
    config_[to] = text("{}", keys_[key].number(otherwise));
  }
  [[nodiscard]] bool has(std::string_view tensor) const { return model_.tensor(tensor) != nullptr; }

  [[nodiscard]] int64_t rows_of(std::string_view name) const {
    const files::GgufTensor* tensor = model_.tensor(name);
    if (tensor != nullptr) return tensor->shape[0];
    if (!model_.file.unsupported.empty())
      fail(ErrorKind::Format, "{}", model_.file.unsupported.front().second);
    fail(ErrorKind::Format, R"({} has no tensor "{}")", model_.path, name);
  }

  /// The values of a tensor that has one for each of RoPE's frequencies.
  [[nodiscard]] std::vector<float> pair_factors(std::string_view name, int64_t pairs) const {
    const int64_t rows = rows_of(name);
    const files::GgufTensor& tensor = *model_.tensor(name);
    if (tensor.shape != Shape{pairs}) {
      fail(ErrorKind::Format, R"("{}" in {} is {}, but RoPE has {} frequencies)", name, model_.path,
           tensor.shape, pairs);
    }
    std::vector<float> factors = tensor.rows(0, rows).to(DType::Float32).to_vector<float>();
    if (!std::ranges::all_of(factors, [](float x) { return x > 0 && std::isfinite(x); }))
      fail(ErrorKind::Format, R"("{}" in {} must be positive)", name, model_.path);
    return factors;
  }

  void read_common() {
    config_["model_type"] = json_string(model_.architecture().model_type);
    config_["vocab_size"] = std::to_string(rows_of("token_embd.weight"));
    config_["tie_word_embeddings"] = flag_json(!has("output.weight"));
    const bool is_gpt2 = name_ == "gpt2";
    copy_count(is_gpt2 ? "n_embd" : "hidden_size", "embedding_length");
    copy_count(is_gpt2 ? "n_layer" : "num_hidden_layers", "block_count");
    copy_count(is_gpt2 ? "n_head" : "num_attention_heads", "attention.head_count");
    copy_count(is_gpt2 ? "n_positions" : "max_position_embeddings", "context_length");
    copy_count(is_gpt2 ? "n_inner" : "intermediate_size", "feed_forward_length");
    for (const char* key : {"attention.key_length", "attention.value_length"})
      keys_[key].allow_only({std::to_string(head_dim_)});
    for (const char* key : {"expert_count", "expert_used_count"}) {
      if (keys_[key].integer(0) != 0) keys_[key].refuse("but Wick has no mixtures of experts");
    }
    keys_["attention.causal"].allow_only({flag_json(name_ != "bert")});
    keys_["tensor_data_layout"].allow_only({R"("Meta AI original pth")"});
    // The table of words gives the first, and the second is for modules.json.
    for (const char* key : {"vocab_size", "pooling_type"}) (void)keys_[key];
  }

  void refuse_grouped_queries() {
    keys_["attention.head_count_kv"].allow_only({keys_["attention.head_count"].dump()});
  }

  void read_gpt2() {
    config_["architectures"] = R"(["GPT2LMHeadModel"])";
    copy_number("layer_norm_epsilon", "attention.layer_norm_epsilon");
    refuse_grouped_queries();
  }

  void read_bert() {
    copy_number("layer_norm_eps", "attention.layer_norm_epsilon");
    refuse_grouped_queries();
    config_["type_vocab_size"] = std::to_string(rows_of("token_types.weight"));
    const files::GgufValue* labels = keys_.list("classifier.output_labels", true);
    const bool classifies = has("cls.output.weight");
    config_["architectures"] =
        classifies ? R"(["BertForSequenceClassification"])" : R"(["BertModel"])";
    if (!classifies) return;
    if (labels == nullptr) {
      config_["num_labels"] = std::to_string(rows_of("cls.output.weight"));
      return;
    }
    JsonObject names;
    for (const std::string_view label : labels->strings())
      names.emplace(std::to_string(names.size()), json_string(label));
    config_["id2label"] = json_text(names);
  }

  void read_llama_like() {
    config_["head_dim"] = std::to_string(head_dim_);
    config_["pad_token_id"] = "null";
    config_["num_key_value_heads"] = std::to_string(
        keys_["attention.head_count_kv"].count(kMostSize, keys_["attention.head_count"].integer()));
    copy_number("rms_norm_eps", "attention.layer_norm_rms_epsilon");
    config_["attention_bias"] = flag_json(has("blk.0.attn_q.bias"));
    config_["mlp_bias"] = flag_json(has("blk.0.ffn_up.bias"));
    read_rope();
    // transformers' classes have the architecture's name, with a capital.
    std::string family(name_);
    family[0] += 'A' - 'a';
    const Json window = keys_["attention.sliding_window"];
    const bool slides = window.integer(0) != 0;
    if (name_ == "gemma3") {
      read_gemma(slides);
    } else if (name_.starts_with("qwen")) {
      window.allow_only({"0"});
    } else if (name_ == "llama" && slides) {
      config_["model_type"] = R"("mistral")";
      family = "Mistral";
    }
    if (slides) config_["sliding_window"] = window.dump();
    config_["architectures"] = text(R"(["{}ForCausalLM"])", family);
  }

  void read_gemma(bool slides) {
    copy_number("rope_local_base_freq", "rope.freq_base_swa", 10000);
    if (keys_["final_logit_softcapping"].number(0) != 0)
      copy_number("final_logit_softcapping", "final_logit_softcapping");
    config_["query_pre_attn_scalar"] = std::to_string(
        gemma_attention_divisor(keys_["block_count"].integer(), keys_["embedding_length"].integer(),
                                keys_["attention.head_count"].integer(), head_dim_));
    const Json pattern = keys_["attention.sliding_window_pattern"];
    if (!slides || !pattern.is_array()) {
      config_["sliding_window_pattern"] = std::to_string(slides ? pattern.count(kMostSize, 6) : 1);
      return;
    }
    std::string types;
    for (const Json& layer : pattern.items()) {
      const bool is_local = layer.is_number() ? layer.integer() != 0 : layer.boolean();
      types +=
          text(R"({}"{}_attention")", types.empty() ? "" : ", ", is_local ? "sliding" : "full");
    }
    config_["layer_types"] = '[' + types + ']';
  }

  void read_rope() {
    const double theta = keys_["rope.freq_base"].number(10000);
    config_["rope_theta"] = text("{}", theta);
    const int64_t rotated = keys_["rope.dimension_count"].count(head_dim_, head_dim_);
    if (rotated != head_dim_) {
      // The product with the head's size is rounded down, so the share must not fall short.
      const double share = static_cast<double>(rotated) / static_cast<double>(head_dim_);
      config_["partial_rotary_factor"] = text("{}", std::nextafter(share, 1.0));
    }
    const Json length = keys_["rope.scaling.original_context_length"];
    const int64_t original = length.count(kMostSize, keys_["context_length"].integer());
    if (name_ == "phi3") config_["original_max_position_embeddings"] = std::to_string(original);
    (void)keys_["rope.scaling.finetuned"];
    JsonObject scaling{{"original_max_position_embeddings", std::to_string(original)}};
    read_scaling(theta, rotated / 2, scaling);
    if (scaling.contains("rope_type")) config_["rope_scaling"] = json_text(scaling);
  }

  void read_scaling(double theta, int64_t pairs, JsonObject& scaling) {
    const Json type = keys_["rope.scaling.type"];
    type.allow_only({R"("none")", R"("linear")", R"("yarn")", R"("longrope")"});
    const std::string kind = type.string("linear");
    const double factor = keys_["rope.scaling.factor"].number(keys_["rope.scale_linear"].number(0));
    const bool stretches = kind != "none" && factor != 0 && factor != 1;
    const Json magnitude = keys_["rope.scaling.attn_factor"];
    const bool has_long = has("rope_factors_long.weight") || kind == "longrope";
    if (has("rope_freqs.weight") ? stretches || has_long : stretches && has_long)
      type.refuse("but the file also scales RoPE with a tensor, and Wick applies only one scaling");
    if (has_long) {
      set_long_rope(pair_factors("rope_factors_short.weight", pairs),
                    pair_factors("rope_factors_long.weight", pairs), magnitude.number(1), scaling);
      return;
    }
    if (kind == "yarn") {
      read_yarn(stretches ? factor : 1, magnitude.number(1), scaling);
      return;
    }
    magnitude.allow_only({"1"});
    if (has("rope_freqs.weight")) {
      read_divisors(theta, pair_factors("rope_freqs.weight", pairs), scaling);
    } else if (stretches) {
      scaling = {{"rope_type", R"("linear")"}, {"factor", text("{}", factor)}};
    }
  }

  void read_yarn(double factor, double magnitude, JsonObject& scaling) {
    scaling["rope_type"] = R"("yarn")";
    scaling["factor"] = text("{}", factor);
    const Json usual = keys_["rope.scaling.yarn_attn_factor"];
    scaling["attention_factor"] = text("{}", magnitude * usual.number(yarn_magnitude(factor)));
    for (const char* key : {"beta_fast", "beta_slow", "truncate"}) {
      const Json value = keys_[text("rope.scaling.yarn_{}", key)];
      if (!value.is_null()) scaling[key] = value.dump();
    }
    keys_["rope.scaling.yarn_ext_factor"].allow_only({"1"});
  }

  static void set_long_rope(const std::vector<float>& short_factors,
                            const std::vector<float>& long_factors, double magnitude,
                            JsonObject& scaling) {
    scaling["rope_type"] = R"("longrope")";
    scaling["short_factor"] = numbers_json(short_factors);
    scaling["long_factor"] = numbers_json(long_factors);
    scaling["attention_factor"] = text("{}", magnitude);
  }

  /// The file has only the result of Llama 3's scaling. Its published models differ in the factor
  /// alone. Any other divisors are LongRoPE's, with the same ones for every length.
  void read_divisors(double theta, const std::vector<float>& divisors, JsonObject& scaling) {
    const Llama3Scaling usual{theta, divisors.empty() ? 1 : divisors.back()};
    bool is_usual = true;
    for (int64_t i = 0; i < std::ssize(divisors); ++i)
      is_usual =
          is_usual && std::abs(usual.divisor(i, std::ssize(divisors)) / divisors[i] - 1) < 1e-4;
    if (!is_usual) {
      scaling["original_max_position_embeddings"] = keys_["context_length"].dump();
      set_long_rope(divisors, divisors, 1, scaling);
      return;
    }
    scaling = {{"rope_type", R"("llama3")"},
               {"factor", text("{}", usual.factor)},
               {"low_freq_factor", text("{}", usual.low_freq_factor)},
               {"high_freq_factor", text("{}", usual.high_freq_factor)},
               {"original_max_position_embeddings", text("{}", usual.original_length)}};
  }

  const Model& model_;
  std::string_view name_;
  Keys keys_;
  int64_t head_dim_;
  JsonObject config_;
};

}  // namespace

int64_t head_size(const Model& model) {
  Keys keys(model, text("{}.", model.architecture().name));
  const int64_t width = keys["embedding_length"].count(kMostSize);
  const int64_t heads = keys["attention.head_count"].count(width);
  return keys["attention.key_length"].count(kMostSize, width / heads);
}

std::string config_json(const Model& model) { return ConfigMaker(model).make(); }

}  // namespace wick::models::gguf
