// The options of each built-in module, under the names that C gives them.
#pragma once

#include <wick/nn.hpp>

#include "capi/bound_options.hpp"

namespace wick::nn {

constexpr auto enumerators_of(PaddingMode /*type*/) {
  return std::to_array<capi::Enumerator>(
      {{0, "zeros"}, {1, "reflect"}, {2, "replicate"}, {3, "circular"}});
}

}  // namespace wick::nn

namespace wick::capi {

WICK_BIND_OPTIONS(EluOptions, WICK_OPTION(alpha));
WICK_BIND_OPTIONS(GeluOptions, WICK_OPTION(approximate));
WICK_BIND_OPTIONS(HardtanhOptions, WICK_OPTION(min_val), WICK_OPTION(max_val));
WICK_BIND_OPTIONS(LeakyReluOptions, WICK_OPTION(negative_slope));
WICK_BIND_OPTIONS(ShrinkOptions, WICK_OPTION(lambd));
WICK_BIND_OPTIONS(SoftplusOptions, WICK_OPTION(beta), WICK_OPTION(threshold));
WICK_BIND_OPTIONS(nn::PReLUOptions, WICK_OPTION(num_parameters), WICK_OPTION(init),
                  WICK_OPTION(device), WICK_OPTION(dtype));
WICK_BIND_OPTIONS(nn::DropoutOptions, WICK_OPTION(p), WICK_OPTION(generator));

WICK_BIND_OPTIONS(MaxPoolOptions, WICK_OPTION(stride), WICK_OPTION(padding), WICK_OPTION(dilation),
                  WICK_OPTION(ceil_mode));
WICK_BIND_OPTIONS(AvgPoolOptions, WICK_OPTION(stride), WICK_OPTION(padding), WICK_OPTION(ceil_mode),
                  WICK_OPTION(count_include_pad), WICK_OPTION(divisor_override));
WICK_BIND_OPTIONS(Im2colOptions, WICK_OPTION(dilation), WICK_OPTION(padding), WICK_OPTION(stride));
WICK_BIND_OPTIONS(InterpolateOptions, WICK_OPTION(size), WICK_OPTION(scale_factor),
                  WICK_OPTION(mode), WICK_OPTION(align_corners),
                  WICK_OPTION(recompute_scale_factor), WICK_OPTION(antialias));

WICK_BIND_OPTIONS(nn::LinearOptions, WICK_OPTION(bias), WICK_OPTION(device), WICK_OPTION(dtype),
                  WICK_OPTION(generator));
WICK_BIND_OPTIONS(nn::ConvOptions, WICK_OPTION(stride), WICK_OPTION(padding), WICK_OPTION(dilation),
                  WICK_OPTION(groups), WICK_OPTION(bias), WICK_OPTION(padding_mode),
                  WICK_OPTION(device), WICK_OPTION(dtype), WICK_OPTION(generator),
                  WICK_OPTION(same_padding));
WICK_BIND_OPTIONS(nn::ConvTransposeOptions, WICK_OPTION(stride), WICK_OPTION(padding),
                  WICK_OPTION(output_padding), WICK_OPTION(groups), WICK_OPTION(bias),
                  WICK_OPTION(dilation), WICK_OPTION(device), WICK_OPTION(dtype),
                  WICK_OPTION(generator));
WICK_BIND_OPTIONS(nn::EmbeddingOptions, WICK_OPTION(padding_idx), WICK_OPTION(max_norm),
                  WICK_OPTION(norm_type), WICK_OPTION(scale_grad_by_freq), WICK_OPTION(device),
                  WICK_OPTION(dtype), WICK_OPTION(generator));
WICK_BIND_OPTIONS(nn::EmbeddingBagOptions, WICK_OPTION(max_norm), WICK_OPTION(norm_type),
                  WICK_OPTION(scale_grad_by_freq), WICK_OPTION(mode),
                  WICK_OPTION(include_last_offset), WICK_OPTION(padding_idx), WICK_OPTION(device),
                  WICK_OPTION(dtype), WICK_OPTION(generator));

WICK_BIND_OPTIONS(nn::InstanceNormOptions, WICK_OPTION(eps), WICK_OPTION(momentum),
                  WICK_OPTION(affine), WICK_OPTION(track_running_stats), WICK_OPTION(device),
                  WICK_OPTION(dtype), WICK_OPTION(bias));
WICK_BIND_OPTIONS(nn::GroupNormOptions, WICK_OPTION(eps), WICK_OPTION(affine), WICK_OPTION(device),
                  WICK_OPTION(dtype), WICK_OPTION(bias));
WICK_BIND_OPTIONS(nn::LayerNormOptions, WICK_OPTION(eps), WICK_OPTION(elementwise_affine),
                  WICK_OPTION(bias), WICK_OPTION(device), WICK_OPTION(dtype));
WICK_BIND_OPTIONS(nn::RMSNormOptions, WICK_OPTION(eps), WICK_OPTION(elementwise_affine),
                  WICK_OPTION(device), WICK_OPTION(dtype));

WICK_BIND_OPTIONS(nn::RNNOptions, WICK_OPTION(num_layers), WICK_OPTION(nonlinearity),
                  WICK_OPTION(bias), WICK_OPTION(batch_first), WICK_OPTION(dropout),
                  WICK_OPTION(bidirectional), WICK_OPTION(device), WICK_OPTION(dtype),
                  WICK_OPTION(generator));
WICK_BIND_OPTIONS(nn::LSTMOptions, WICK_OPTION(num_layers), WICK_OPTION(bias),
                  WICK_OPTION(batch_first), WICK_OPTION(dropout), WICK_OPTION(bidirectional),
                  WICK_OPTION(proj_size), WICK_OPTION(device), WICK_OPTION(dtype),
                  WICK_OPTION(generator));
WICK_BIND_OPTIONS(nn::GRUOptions, WICK_OPTION(num_layers), WICK_OPTION(bias),
                  WICK_OPTION(batch_first), WICK_OPTION(dropout), WICK_OPTION(bidirectional),
                  WICK_OPTION(device), WICK_OPTION(dtype), WICK_OPTION(generator));
WICK_BIND_OPTIONS(nn::RNNCellOptions, WICK_OPTION(bias), WICK_OPTION(nonlinearity),
                  WICK_OPTION(device), WICK_OPTION(dtype), WICK_OPTION(generator));
WICK_BIND_OPTIONS(nn::GatedCellOptions, WICK_OPTION(bias), WICK_OPTION(device), WICK_OPTION(dtype),
                  WICK_OPTION(generator));

WICK_BIND_OPTIONS(nn::MultiheadAttentionOptions, WICK_OPTION(dropout), WICK_OPTION(bias),
                  WICK_OPTION(add_bias_kv), WICK_OPTION(add_zero_attn), WICK_OPTION(kdim),
                  WICK_OPTION(vdim), WICK_OPTION(batch_first), WICK_OPTION(device),
                  WICK_OPTION(dtype), WICK_OPTION(generator));
WICK_BIND_OPTIONS(nn::TransformerLayerOptions, WICK_OPTION(dim_feedforward), WICK_OPTION(dropout),
                  WICK_OPTION(activation), WICK_OPTION(layer_norm_eps), WICK_OPTION(batch_first),
                  WICK_OPTION(norm_first), WICK_OPTION(bias), WICK_OPTION(device),
                  WICK_OPTION(dtype), WICK_OPTION(generator));
WICK_BIND_OPTIONS(nn::TransformerOptions, WICK_OPTION(d_model), WICK_OPTION(nhead),
                  WICK_OPTION(num_encoder_layers), WICK_OPTION(num_decoder_layers),
                  WICK_OPTION(dim_feedforward), WICK_OPTION(dropout), WICK_OPTION(activation),
                  WICK_OPTION(layer_norm_eps), WICK_OPTION(batch_first), WICK_OPTION(norm_first),
                  WICK_OPTION(bias), WICK_OPTION(device), WICK_OPTION(dtype),
                  WICK_OPTION(generator));

WICK_BIND_OPTIONS(LossOptions, WICK_OPTION(reduction));
WICK_BIND_OPTIONS(BinaryCrossEntropyOptions, WICK_OPTION(weight), WICK_OPTION(reduction));
WICK_BIND_OPTIONS(BinaryCrossEntropyWithLogitsOptions, WICK_OPTION(weight), WICK_OPTION(reduction),
                  WICK_OPTION(pos_weight));
WICK_BIND_OPTIONS(CrossEntropyOptions, WICK_OPTION(weight), WICK_OPTION(ignore_index),
                  WICK_OPTION(reduction), WICK_OPTION(label_smoothing));
WICK_BIND_OPTIONS(CtcLossOptions, WICK_OPTION(blank), WICK_OPTION(reduction),
                  WICK_OPTION(zero_infinity));
WICK_BIND_OPTIONS(GaussianNllLossOptions, WICK_OPTION(full), WICK_OPTION(eps),
                  WICK_OPTION(reduction));
WICK_BIND_OPTIONS(HuberLossOptions, WICK_OPTION(reduction), WICK_OPTION(delta));
WICK_BIND_OPTIONS(KlDivOptions, WICK_OPTION(reduction), WICK_OPTION(log_target));
WICK_BIND_OPTIONS(MarginLossOptions, WICK_OPTION(margin), WICK_OPTION(reduction));
WICK_BIND_OPTIONS(NllLossOptions, WICK_OPTION(weight), WICK_OPTION(ignore_index),
                  WICK_OPTION(reduction));
WICK_BIND_OPTIONS(PoissonNllLossOptions, WICK_OPTION(log_input), WICK_OPTION(full),
                  WICK_OPTION(eps), WICK_OPTION(reduction));
WICK_BIND_OPTIONS(SmoothL1LossOptions, WICK_OPTION(reduction), WICK_OPTION(beta));
WICK_BIND_OPTIONS(TripletMarginLossOptions, WICK_OPTION(margin), WICK_OPTION(p), WICK_OPTION(eps),
                  WICK_OPTION(swap), WICK_OPTION(reduction));
WICK_BIND_OPTIONS(nn::CosineSimilarityOptions, WICK_OPTION(dim), WICK_OPTION(eps));
WICK_BIND_OPTIONS(nn::PairwiseDistanceOptions, WICK_OPTION(p), WICK_OPTION(eps),
                  WICK_OPTION(keepdim));

/// None is a value's default, so the absence of a momentum has a name of its own.
template <class Leading>
void bind_options(wick_values values, nn::BatchNormOptions& options, const Leading& leading) {
  bool cumulative = false;
  bind_arguments(values, leading, WICK_OPTION(eps), WICK_OPTION(momentum), WICK_OPTION(affine),
                 WICK_OPTION(track_running_stats), WICK_OPTION(device), WICK_OPTION(dtype),
                 WICK_OPTION(bias), option("cumulative", cumulative));
  if (cumulative) options.momentum.reset();
}

}  // namespace wick::capi
