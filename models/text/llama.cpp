// Llama: a decoder-only transformer with pre-norm RMSNorm, rotary position embeddings (RoPE),
// grouped-query attention (GQA) and a gated feed-forward network (SwiGLU by default).
#include <wick/models/llama.hpp>

#include <wick/nn/containers.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include "models/hub/without_weights.hpp"
#include "models/text/causal_pass.hpp"
#include "models/text/configs.hpp"
#include "models/text/generation_config.hpp"
#include "models/text/layer_factory.hpp"
#include "models/text/pretrained_weights.hpp"
#include "models/text/rotary_embedding.hpp"
#include "models/text/sublayers.hpp"

namespace wick::models {
namespace {

using std::int64_t;

class LlamaAttention : public nn::Module {
 public:
  LlamaAttention(const LlamaConfig& c, const LayerFactory& make, int64_t index)
      : heads_(c.num_attention_heads),
        kv_heads_(c.num_key_value_heads.value_or(heads_)),
        index_(index),
        dropout_(make.dropout(c.attention_dropout)),
        q_proj_(make.linear(c.hidden_size, heads_ * head_dim_of(c), c.attention_bias)),
        k_proj_(make.linear(c.hidden_size, kv_heads_ * head_dim_of(c), c.attention_bias)),
        v_proj_(make.linear(c.hidden_size, kv_heads_ * head_dim_of(c), c.attention_bias)),
        o_proj_(make.linear(heads_ * head_dim_of(c), c.hidden_size, c.attention_bias)) {}

  void members(nn::Members& member) override {
    member("q_proj", q_proj_);
    member("k_proj", k_proj_);
    member("v_proj", v_proj_);
    member("o_proj", o_proj_);
    member("attention_dropout", dropout_);
  }

  [[nodiscard]] Tensor add_to(const Tensor& residual, const Tensor& x, const RotaryEmbedding& rope,
                              const detail::CausalPass& pass) const {
    const Tensor query = rope(split_heads(q_proj_(x), heads_));
    const Tensor key = rope(split_heads(k_proj_(x), kv_heads_));
    const Tensor value = split_heads(v_proj_(x), kv_heads_);
    const Tensor attended = pass.attend({index_, dropout_}, query, key, value);
    return add_projection(residual, merge_heads(attended), o_proj_);
  }

 private:
  int64_t heads_;
  int64_t kv_heads_;
  int64_t index_;
  nn::Dropout dropout_;
  nn::Linear q_proj_;
  nn::Linear k_proj_;
  nn::Linear v_proj_;
  nn::Linear o_proj_;
};

class LlamaMLP : public nn::Module {
 public:
  LlamaMLP(const LlamaConfig& c, const LayerFactory& make)
      : gate_proj_(make.linear(c.hidden_size, c.intermediate_size, c.mlp_bias)),
        up_proj_(make.linear(c.hidden_size, c.intermediate_size, c.mlp_bias)),
        down_proj_(make.linear(c.intermediate_size, c.hidden_size, c.mlp_bias)),
        activation_(c.hidden_act) {}

  void members(nn::Members& member) override {
    member("gate_proj", gate_proj_);
    member("up_proj", up_proj_);
    member("down_proj", down_proj_);
  }

  [[nodiscard]] Tensor add_to(const Tensor& residual, const Tensor& x) const {
    const Tensor gated = gate_proj_.fused(x, activation_) * up_proj_(x);
    return add_projection(residual, gated, down_proj_);
  }

 private:
  nn::Linear gate_proj_;
  nn::Linear up_proj_;
  nn::Linear down_proj_;
  Activation activation_;
};

class LlamaLayer : public nn::Module {
 public:
  LlamaLayer(const LlamaConfig& c, const LayerFactory& make, int64_t index)
      : attention_(c, make, index),
        mlp_(c, make),
        attention_norm_(make.rms_norm(c.hidden_size, c.rms_norm_eps)),
        mlp_norm_(make.rms_norm(c.hidden_size, c.rms_norm_eps)) {}

  void members(nn::Members& member) override {
    member("self_attn", attention_);
    member("mlp", mlp_);
    member("input_layernorm", attention_norm_);
    member("post_attention_layernorm", mlp_norm_);
  }

  [[nodiscard]] Tensor forward(const Tensor& x, const RotaryEmbedding& rope,
                               const detail::CausalPass& pass) const {
    const Tensor y = attention_.add_to(x, attention_norm_(x), rope, pass);
    return mlp_.add_to(y, mlp_norm_(y));
  }

 private:
  LlamaAttention attention_;
  LlamaMLP mlp_;
  nn::RMSNorm attention_norm_;
  nn::RMSNorm mlp_norm_;
};

}  // namespace

struct Llama::Parts {
  Parts(const LlamaConfig& c, const LayerFactory& make)
      : embed_tokens(make.embedding(c.vocab_size, c.hidden_size, c.pad_token_id)),
        norm(make.rms_norm(c.hidden_size, c.rms_norm_eps)),
        lm_head(make.head(embed_tokens, c.tie_word_embeddings)),
        frequencies(rotary_frequencies(c.rope_parameters, head_dim_of(c), norm.weight.device())) {
    for (int64_t i = 0; i < c.num_hidden_layers; ++i) layers.push_back(LlamaLayer(c, make, i));
  }

  nn::Embedding embed_tokens;
  nn::ModuleList<LlamaLayer> layers;
  nn::RMSNorm norm;
  nn::Linear lm_head;
  /// RoPE's frequencies are not a buffer, because checkpoints lack them and `to` must not round
  /// them.
  Tensor frequencies;
};

Llama::Llama(const LlamaConfig& config, std::unique_ptr<Parts> parts)
    : config_(config), parts_(std::move(parts)) {}
Llama::Llama(const LlamaConfig& config, const DrawOptions& options)
    : Llama(config, std::make_unique<Parts>(checked(config), LayerFactory(config.initializer_range,
                                                                          options.generator))) {}
Llama::Llama(Llama&&) noexcept = default;
Llama& Llama::operator=(Llama&&) noexcept = default;
Llama::~Llama() = default;

Llama Llama::from_pretrained(std::string_view name, const PretrainedOptions& options) {
  const ModelFolder folder(name, options.files);
  LlamaConfig config = read_llama_config(folder.json("config.json"));
  StateDict weights = llama_weights(folder, options);
  config.tie_word_embeddings &= !has_own_head(weights, "model.embed_tokens.weight");
  Llama model = without_weights([&] { return Llama(config); });
  model.parts_->frequencies = model.parts_->frequencies.to(options.device);
  model.set_eos_token_ids(detail::read_eos_token_ids(folder));
  assign_weights(model, std::move(weights), options);
  return model;
}

void Llama::members(nn::Members& member) {
  member("model.embed_tokens", parts_->embed_tokens);
  member("model.layers", parts_->layers);
  member("model.norm", parts_->norm);
  member("lm_head", parts_->lm_head);
}

Tensor Llama::hidden_states(const Tensor& input_ids, const detail::CausalPass& pass) const {
  Tensor x = parts_->embed_tokens(input_ids);
  const Tensor positions =
      pass.position_ids().defined()
          ? pass.position_ids()
          : arange(pass.past(), pass.past() + x.size(1), {.device = x.device()}).unsqueeze(0);
  const RotaryEmbedding rope(parts_->frequencies, positions);
  for (const LlamaLayer& layer : parts_->layers) x = layer.forward(x, rope, pass);
  return parts_->norm(x);
}

const nn::Linear& Llama::head() const { return parts_->lm_head; }

}  // namespace wick::models
