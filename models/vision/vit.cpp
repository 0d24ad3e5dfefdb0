// The vision transformer (ViT): a patch embedding, a class token, learned position embeddings, and
// pre-norm encoder layers.
#include <wick/models/vit.hpp>

#include <wick/autocast.hpp>
#include <wick/nn/init.hpp>
#include <wick/operators.hpp>
#include <wick/ops/attention.hpp>
#include <wick/ops/copy.hpp>
#include <wick/ops/creation.hpp>

#include "models/hub/without_weights.hpp"
#include "models/vision/classifier_head.hpp"
#include "models/vision/network_limits.hpp"
#include "models/vision/picture_config.hpp"

namespace wick::models {
namespace {

using std::int64_t;

class ViTLayer : public nn::Layer {
 public:
  ViTLayer(const ViTConfig& config, const DrawOptions& options)
      : config_(config),
        generator_(options.generator),
        query_(config.hidden_size, config.hidden_size, {config.qkv_bias}),
        key_(config.hidden_size, config.hidden_size, {config.qkv_bias}),
        value_(config.hidden_size, config.hidden_size, {config.qkv_bias}),
        attention_output_(config.hidden_size, config.hidden_size),
        up_(config.hidden_size, config.intermediate_size),
        down_(config.intermediate_size, config.hidden_size),
        attention_norm_(config.hidden_size, {config.layer_norm_eps}),
        mlp_norm_(config.hidden_size, {config.layer_norm_eps}) {}

  void members(nn::Members& member) override {
    member("attention.attention.query", query_);
    member("attention.attention.key", key_);
    member("attention.attention.value", value_);
    member("attention.output.dense", attention_output_);
    member("intermediate.dense", up_);
    member("output.dense", down_);
    member("layernorm_before", attention_norm_);
    member("layernorm_after", mlp_norm_);
  }

  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    const Tensor y = add_residual(x, attention_output_, attend(attention_norm_(x)));
    return add_residual(y, down_, up_.fused(mlp_norm_(y), config_.hidden_act));
  }

 private:
  [[nodiscard]] Tensor attend(const Tensor& x) const {
    const auto heads = [&](const nn::Linear& projection) {
      return projection(x).unflatten(2, {config_.num_attention_heads, -1}).transpose(1, 2);
    };
    const double p = training() ? config_.attention_probs_dropout_prob : 0;
    return scaled_dot_product_attention(heads(query_), heads(key_), heads(value_),
                                        {.dropout_p = p, .generator = generator_})
        .transpose(1, 2)
        .flatten(2);
  }

  /// Computes `residual + dropout(layer(x))`, with the add fused into the GEMM if nothing is
  /// dropped.
  [[nodiscard]] Tensor add_residual(const Tensor& residual, const nn::Linear& layer,
                                    const Tensor& x) const {
    const double p = training() ? config_.hidden_dropout_prob : 0;
    // Autocast would also round the residual to half precision if it were an operand of the GEMM.
    if (p == 0 && !autocast_dtype(x.device().type()))
      return layer.fused(x, Activation::None, residual);
    return residual + dropout(layer(x), {p, true, generator_});
  }

  ViTConfig config_;
  std::optional<Generator> generator_;
  nn::Linear query_, key_, value_, attention_output_, up_, down_;
  nn::LayerNorm attention_norm_, mlp_norm_;
};

ViTConfig checked_vit_config(const ViTConfig& config) {
  check_setting("ViT", "hidden_size", config.hidden_size, kMostPictureWidth);
  check_setting("ViT", "num_hidden_layers", config.num_hidden_layers, kMostPictureLayers);
  check_setting("ViT", "num_attention_heads", config.num_attention_heads, config.hidden_size);
  check_setting("ViT", "intermediate_size", config.intermediate_size, kMostPictureWidth);
  check_setting("ViT", "image_size", config.image_size, kMostPictureWidth);
  check_setting("ViT", "patch_size", config.patch_size, config.image_size);
  check_setting("ViT", "num_channels", config.num_channels, kMostPictureWidth);
  check_setting("ViT", "num_classes", config.num_classes, kMostClasses, 0);
  if (config.hidden_size % config.num_attention_heads != 0) {
    fail(ErrorKind::Value, "ViT: a hidden_size of {} cannot form {} equal heads",
         config.hidden_size, config.num_attention_heads);
  }
  for (const double p : {config.hidden_dropout_prob, config.attention_probs_dropout_prob}) {
    if (!(p >= 0 && p <= 1)) fail(ErrorKind::Value, "ViT: dropout is from 0 to 1, not {}", p);
  }
  if (!(config.layer_norm_eps >= 0))
    fail(ErrorKind::Value, "ViT: layer_norm_eps cannot be {}", config.layer_norm_eps);
  return config;
}

void initialise(const nn::Module& module, const DrawOptions& options) {
  if (nn::SkipInit::active()) return;
  for (const auto& [name, parameter] : module.named_parameters()) {
    if (parameter.dim() > 1) {
      nn::init::trunc_normal_(parameter, {.std = 0.02, .generator = options.generator});
    } else {
      nn::init::constant_(parameter, name.ends_with("bias") ? 0 : 1);
    }
  }
}

}  // namespace

ViT::ViT(const ViTConfig& config, const DrawOptions& options)
    : config_(checked_vit_config(config)),
      generator_(options.generator),
      projection_(without_weights([&] {
        return nn::Conv2d(config.num_channels, config.hidden_size, config.patch_size,
                          {.stride = config.patch_size});
      })),
      layernorm_(config.hidden_size, {config.layer_norm_eps}) {
  const int64_t side = config.image_size / config.patch_size;
  cls_token_ = empty({1, 1, config.hidden_size}, {.requires_grad = true});
  position_embeddings_ = empty({1, 1 + side * side, config.hidden_size}, {.requires_grad = true});
  for (int64_t i = 0; i < config.num_hidden_layers; ++i)
    layers_.push_back(without_weights([&] { return ViTLayer(config, options); }));
  initialise(*this, options);
  reset_classifier(config.num_classes, options);
}

void ViT::reset_classifier(int64_t num_classes, const DrawOptions& options) {
  classifier_ = without_weights(
      [&] { return new_head(*this, cls_token_, config_.hidden_size, num_classes, {}); });
  if (classifier_) initialise(*classifier_, options);
  pooler_.clear();
  config_.num_classes = num_classes;
}

void ViT::members(nn::Members& member) {
  member("vit.embeddings.cls_token", cls_token_);
  member("vit.embeddings.position_embeddings", position_embeddings_);
  member("vit.embeddings.patch_embeddings.projection", projection_);
  member("vit.encoder.layer", layers_);
  member("vit.layernorm", layernorm_);
  if (classifier_) member("classifier", *classifier_);
  for (auto& [name, tensor] : pooler_) member.buffer(name, tensor);
}

Tensor ViT::features(const Tensor& x) const {
  const nn::Running running(*this);
  const int64_t side = config_.image_size;
  if (x.dim() != 4 || x.shape() != Shape{x.size(0), config_.num_channels, side, side}) {
    fail(ErrorKind::Shape, "this ViT takes [N, {0}, {1}, {1}], not {2}", config_.num_channels, side,
         x.shape());
  }
  const Tensor patches = projection_(x).flatten(2).transpose(1, 2);
  const Tensor tokens = cat({cls_token_.expand({x.size(0), 1, -1}), patches}, 1);
  const Tensor y =
      dropout(tokens + position_embeddings_, {config_.hidden_dropout_prob, training(), generator_});
  return layernorm_(layers_(y).select(1, 0));
}

Tensor ViT::forward(const Tensor& x) const {
  return classifier_ ? (*classifier_)(features(x)) : features(x);
}

}  // namespace wick::models
