// GPT-2: a decoder-only transformer with learned positions and pre-norm residual blocks.
#include <wick/models/gpt2.hpp>

#include <wick/nn/containers.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <cmath>

#include "models/hub/without_weights.hpp"
#include "models/text/causal_pass.hpp"
#include "models/text/configs.hpp"
#include "models/text/generation_config.hpp"
#include "models/text/layer_factory.hpp"
#include "models/text/pretrained_weights.hpp"
#include "models/text/sublayers.hpp"
#include "models/text/token_inputs.hpp"

namespace wick::models {
namespace {

using std::int64_t;

/// The linear layer that transformers calls `Conv1D`, whose weight is [in, out]. It is stored
/// transposed, as a `Linear`'s is, because decoding one token reads that layout fastest.
class Conv1D : public nn::Module {
 public:
  explicit Conv1D(const nn::Linear& layer)
      : weight_(layer.weight.t().detach().requires_grad_()), bias_(layer.bias) {}

  void members(nn::Members& member) override {
    if (quantized_) member("", *quantized_);
    member("weight", weight_);
    member("bias", bias_);
  }

  [[nodiscard]] Tensor fused(const Tensor& x, Activation activation = Activation::None,
                             const OptionalTensor& residual = {}) const {
    if (quantized_) return quantized_->fused(x, activation, residual);
    return linear(x, weight_.t(), {bias_, residual, activation});
  }

 private:
  void quantize_own() override {
    if (quantized_) return;
    nn::Linear layer(0, 0, {.bias = false});
    layer.weight = weight_.detach().t();
    layer.bias = bias_;
    layer.quantize();
    quantized_ = std::move(layer);
    weight_ = bias_ = Tensor();
  }

  Tensor weight_;
  Tensor bias_;
  /// After `quantize`, this replaces `weight_` and `bias_`.
  std::optional<nn::Linear> quantized_;
};

class GPT2Block : public nn::Module {
 public:
  /// `residual` makes the projections into the residual stream, which start with smaller weights.
  GPT2Block(const GPT2Config& c, const LayerFactory& make, const LayerFactory& residual,
            int64_t index)
      : ln_1_(make.layer_norm(c.n_embd, c.layer_norm_epsilon)),
        c_attn_(make.linear(c.n_embd, 3 * c.n_embd)),
        attn_proj_(residual.linear(c.n_embd, c.n_embd)),
        ln_2_(make.layer_norm(c.n_embd, c.layer_norm_epsilon)),
        c_fc_(make.linear(c.n_embd, c.n_inner.value_or(4 * c.n_embd))),
        mlp_proj_(residual.linear(c.n_inner.value_or(4 * c.n_embd), c.n_embd)),
        attn_dropout_(make.dropout(c.attn_pdrop)),
        resid_dropout_(make.dropout(c.resid_pdrop)),
        index_(index) {
    if (c.scale_attn_weights) scale_ /= std::sqrt(c.n_embd / c.n_head);
    if (c.scale_attn_by_inverse_layer_idx) scale_ /= static_cast<double>(index + 1);
  }

  void members(nn::Members& member) override {
    member("ln_1", ln_1_);
    member("attn.c_attn", c_attn_);
    member("attn.c_proj", attn_proj_);
    member("attn.attn_dropout", attn_dropout_);
    member("attn.resid_dropout", resid_dropout_);
    member("ln_2", ln_2_);
    member("mlp.c_fc", c_fc_);
    member("mlp.c_proj", mlp_proj_);
  }

  [[nodiscard]] Tensor forward(const GPT2Config& c, const Tensor& x,
                               const detail::CausalPass& pass) const {
    const auto qkv = split_heads(c_attn_.fused(ln_1_(x)), 3 * c.n_head).chunk(3, 1);
    const Tensor attended = pass.attend({index_, attn_dropout_, scale_}, qkv[0], qkv[1], qkv[2]);
    const Tensor y = add_projection(x, merge_heads(attended), attn_proj_, &resid_dropout_);
    return add_projection(y, c_fc_.fused(ln_2_(y), c.activation_function), mlp_proj_,
                          &resid_dropout_);
  }

 private:
  nn::LayerNorm ln_1_;
  Conv1D c_attn_;
  Conv1D attn_proj_;
  nn::LayerNorm ln_2_;
  Conv1D c_fc_;
  Conv1D mlp_proj_;
  nn::Dropout attn_dropout_;
  nn::Dropout resid_dropout_;
  int64_t index_;
  double scale_ = 1;
};

}  // namespace

struct GPT2::Parts {
  Parts(const GPT2Config& c, const LayerFactory& make)
      : wte(make.embedding(c.vocab_size, c.n_embd)),
        wpe(make.embedding(c.n_positions, c.n_embd)),
        drop(make.dropout(c.embd_pdrop)),
        ln_f(make.layer_norm(c.n_embd, c.layer_norm_epsilon)),
        lm_head(make.head(wte, c.tie_word_embeddings)) {
    const LayerFactory residual = make.scaled(1 / std::sqrt(2 * c.n_layer));
    for (int64_t i = 0; i < c.n_layer; ++i) blocks.push_back(GPT2Block(c, make, residual, i));
  }

  nn::Embedding wte;
  nn::Embedding wpe;
  nn::Dropout drop;
  nn::ModuleList<GPT2Block> blocks;
  nn::LayerNorm ln_f;
  nn::Linear lm_head;
};

GPT2::GPT2(const GPT2Config& config, std::unique_ptr<Parts> parts)
    : config_(config), parts_(std::move(parts)) {}
GPT2::GPT2(const GPT2Config& config, const DrawOptions& options)
    : GPT2(config, std::make_unique<Parts>(checked(config), LayerFactory(config.initializer_range,
                                                                         options.generator))) {}
GPT2::GPT2(GPT2&&) noexcept = default;
GPT2& GPT2::operator=(GPT2&&) noexcept = default;
GPT2::~GPT2() = default;

GPT2 GPT2::from_pretrained(std::string_view name, const PretrainedOptions& options) {
  const ModelFolder folder(name, options.files);
  GPT2Config config = read_gpt2_config(folder.json("config.json"));
  StateDict weights = gpt2_weights(folder, options);
  config.tie_word_embeddings &= !has_own_head(weights, "transformer.wte.weight");
  GPT2 model = without_weights([&] { return GPT2(config); });
  model.set_eos_token_ids(detail::read_eos_token_ids(folder));
  assign_weights(model, std::move(weights), options);
  return model;
}

void GPT2::members(nn::Members& member) {
  member("transformer.wte", parts_->wte);
  member("transformer.wpe", parts_->wpe);
  member("transformer.drop", parts_->drop);
  member("transformer.h", parts_->blocks);
  member("transformer.ln_f", parts_->ln_f);
  member("lm_head", parts_->lm_head);
}

Tensor GPT2::hidden_states(const Tensor& input_ids, const detail::CausalPass& pass) const {
  const Tensor positions =
      position_rows(parts_->wpe, pass.position_ids(), pass.past(), input_ids.size(1));
  Tensor x = parts_->drop(parts_->wte(input_ids) + positions);
  for (const GPT2Block& block : parts_->blocks) x = block.forward(config_, x, pass);
  return parts_->ln_f(x);
}

const nn::Linear& GPT2::head() const { return parts_->lm_head; }

}  // namespace wick::models
