#include <wick/nn/transformer.hpp>

#include <wick/nn/copy.hpp>

#include <wick/autocast.hpp>
#include <wick/nn/init.hpp>

#include <limits>

#include "nn/parameters.hpp"
#include "ops/activation.hpp"

namespace wick::nn {
namespace {

MultiheadAttention attention_for(int64_t d_model, int64_t nhead,
                                 const TransformerLayerOptions& options) {
  return {d_model,
          nhead,
          {.dropout = options.dropout,
           .bias = options.bias,
           .batch_first = options.batch_first,
           .device = options.device,
           .dtype = options.dtype,
           .generator = options.generator}};
}

Linear linear_for(int64_t inputs, int64_t outputs, const TransformerLayerOptions& options) {
  return {inputs, outputs, {options.bias, options.device, options.dtype, options.generator}};
}

LayerNorm norm_for(int64_t d_model, const TransformerLayerOptions& options) {
  return LayerNorm(d_model,
                   {options.layer_norm_eps, true, options.bias, options.device, options.dtype});
}

Dropout dropout_for(const TransformerLayerOptions& options) {
  return Dropout(DropoutOptions{options.dropout, options.generator});
}

/// Whether the residual addition can be fused into a branch's last linear layer. Under autocast it
/// cannot, because the residual would be rounded to half precision.
bool fuses_residual(const Module& last, const Dropout& dropout, const Tensor& residual) {
  return (!dropout.training() || dropout.options().p == 0) && !dropout.has_forward_hooks() &&
         !last.has_forward_hooks() && !autocast_dtype(residual.device().type());
}

/// The residual attention block: cross-attention to `memory`, or self-attention if that is
/// undefined.
Tensor attend(const Tensor& x, const OptionalTensor& memory, const MultiheadAttention& attention,
              const MultiheadAttentionInputs& inputs, const Dropout& dropout, const LayerNorm& norm,
              bool norm_first) {
  const Tensor query = norm_first ? norm(x) : x;
  const Tensor& source = memory.defined() ? memory : query;
  const Tensor sum = fuses_residual(attention, dropout, x)
                         ? attention.fused(query, source, source, inputs, x).output
                         : x + dropout(attention(query, source, source, inputs).output);
  return norm_first ? sum : norm(sum);
}

template <class Block>
Tensor feed_forward(const Tensor& x, const Block& block, const Dropout& dropout,
                    const LayerNorm& norm, const TransformerLayerOptions& options) {
  const Tensor input = options.norm_first ? norm(x) : x;
  const Tensor hidden =
      block.dropout(block.linear1.has_forward_hooks()
                        ? activate(kNoTensor, block.linear1(input), options.activation)
                        : block.linear1.fused(input, options.activation));
  const Tensor sum = fuses_residual(block.linear2, dropout, x)
                         ? block.linear2.fused(hidden, Activation::None, x)
                         : x + dropout(block.linear2(hidden));
  return options.norm_first ? sum : norm(sum);
}

MultiheadAttentionInputs masked(const Tensor& mask, const Tensor& key_padding_mask,
                                bool is_causal) {
  return {.key_padding_mask = key_padding_mask,
          .need_weights = false,
          .attn_mask = mask,
          .is_causal = is_causal};
}

template <class Block>
ModuleList<Block> clones_of(const Block& block, int64_t count, const char* name) {
  const Op op(name);
  check_positive(count, "the number of layers");
  ModuleList<Block> clones;
  while (std::ssize(clones) < count) clones.push_back(block.clone());
  return clones;
}

template <class Stack, class Block>
Stack stack_for(int64_t num_layers, const TransformerOptions& all) {
  const TransformerLayerOptions options{
      all.dim_feedforward, all.dropout, all.activation, all.layer_norm_eps, all.batch_first,
      all.norm_first,      all.bias,    all.device,     all.dtype,          all.generator};
  return {Block(all.d_model, all.nhead, options),
          num_layers,
          {std::make_shared<LayerNorm>(norm_for(all.d_model, options))}};
}

}  // namespace

TransformerEncoderLayer::TransformerEncoderLayer(int64_t d_model, int64_t nhead,
                                                 const TransformerLayerOptions& options)
    : self_attn(attention_for(d_model, nhead, options)),
      linear1(linear_for(d_model, options.dim_feedforward, options)),
      dropout(dropout_for(options)),
      linear2(linear_for(options.dim_feedforward, d_model, options)),
      norm1(norm_for(d_model, options)),
      norm2(norm_for(d_model, options)),
      dropout1(dropout_for(options)),
      dropout2(dropout_for(options)),
      options_(options) {}

void TransformerEncoderLayer::members(Members& member) {
  member("self_attn", self_attn);
  member("linear1", linear1);
  member("dropout", dropout);
  member("linear2", linear2);
  member("norm1", norm1);
  member("norm2", norm2);
  member("dropout1", dropout1);
  member("dropout2", dropout2);
}

Tensor TransformerEncoderLayer::forward(const Tensor& src,
                                        const TransformerEncoderLayerMasks& masks) const {
  const Tensor x = attend(src, {}, self_attn,
                          masked(masks.src_mask, masks.src_key_padding_mask, masks.is_causal),
                          dropout1, norm1, options_.norm_first);
  return feed_forward(x, *this, dropout2, norm2, options_);
}

TransformerEncoderLayer TransformerEncoderLayer::clone() const { return deep_copy(*this); }

TransformerDecoderLayer::TransformerDecoderLayer(int64_t d_model, int64_t nhead,
                                                 const TransformerLayerOptions& options)
    : self_attn(attention_for(d_model, nhead, options)),
      multihead_attn(attention_for(d_model, nhead, options)),
      linear1(linear_for(d_model, options.dim_feedforward, options)),
      dropout(dropout_for(options)),
      linear2(linear_for(options.dim_feedforward, d_model, options)),
      norm1(norm_for(d_model, options)),
      norm2(norm_for(d_model, options)),
      norm3(norm_for(d_model, options)),
      dropout1(dropout_for(options)),
      dropout2(dropout_for(options)),
      dropout3(dropout_for(options)),
      options_(options) {}

void TransformerDecoderLayer::members(Members& member) {
  member("self_attn", self_attn);
  member("multihead_attn", multihead_attn);
  member("linear1", linear1);
  member("dropout", dropout);
  member("linear2", linear2);
  member("norm1", norm1);
  member("norm2", norm2);
  member("norm3", norm3);
  member("dropout1", dropout1);
  member("dropout2", dropout2);
  member("dropout3", dropout3);
}

Tensor TransformerDecoderLayer::forward(const Tensor& tgt, const Tensor& memory,
                                        const TransformerDecoderMasks& masks) const {
  if (!memory.defined()) fail(ErrorKind::Value, "TransformerDecoderLayer: the memory is undefined");
  Tensor x = attend(tgt, {}, self_attn,
                    masked(masks.tgt_mask, masks.tgt_key_padding_mask, masks.tgt_is_causal),
                    dropout1, norm1, options_.norm_first);
  x = attend(x, memory, multihead_attn,
             masked(masks.memory_mask, masks.memory_key_padding_mask, masks.memory_is_causal),
             dropout2, norm2, options_.norm_first);
  return feed_forward(x, *this, dropout3, norm3, options_);
}

TransformerDecoderLayer TransformerDecoderLayer::clone() const { return deep_copy(*this); }

TransformerEncoder::TransformerEncoder(const TransformerEncoderLayer& encoder_layer,
                                       int64_t num_layers, const TransformerStackOptions& options)
    : layers(clones_of(encoder_layer, num_layers, "TransformerEncoder")), norm(options.norm) {}

void TransformerEncoder::members(Members& member) {
  member("layers", layers);
  member("norm", norm);
}

Tensor TransformerEncoder::forward(const Tensor& src, const TransformerEncoderMasks& masks) const {
  Tensor x = src;
  for (const auto& layer : layers)
    x = layer(x, {masks.mask, masks.src_key_padding_mask, masks.is_causal});
  return norm ? (*norm)(x) : x;
}

TransformerDecoder::TransformerDecoder(const TransformerDecoderLayer& decoder_layer,
                                       int64_t num_layers, const TransformerStackOptions& options)
    : layers(clones_of(decoder_layer, num_layers, "TransformerDecoder")), norm(options.norm) {}

void TransformerDecoder::members(Members& member) {
  member("layers", layers);
  member("norm", norm);
}

Tensor TransformerDecoder::forward(const Tensor& tgt, const Tensor& memory,
                                   const TransformerDecoderMasks& masks) const {
  Tensor x = tgt;
  for (const auto& layer : layers) x = layer(x, memory, masks);
  return norm ? (*norm)(x) : x;
}

Transformer::Transformer(const TransformerOptions& options)
    : encoder(stack_for<TransformerEncoder, TransformerEncoderLayer>(options.num_encoder_layers,
                                                                     options)),
      decoder(stack_for<TransformerDecoder, TransformerDecoderLayer>(options.num_decoder_layers,
                                                                     options)) {
  if (SkipInit::active()) return;
  for (const Tensor& parameter : parameters()) {
    if (parameter.dim() > 1) init::xavier_uniform_(parameter, {.generator = options.generator});
  }
}

void Transformer::members(Members& member) {
  member("encoder", encoder);
  member("decoder", decoder);
}

Tensor Transformer::forward(const Tensor& src, const Tensor& tgt,
                            const TransformerMasks& masks) const {
  const Tensor memory =
      encoder(src, {masks.src_mask, masks.src_key_padding_mask, masks.src_is_causal});
  return decoder(tgt, memory,
                 {masks.tgt_mask, masks.memory_mask, masks.tgt_key_padding_mask,
                  masks.memory_key_padding_mask, masks.tgt_is_causal, masks.memory_is_causal});
}

Tensor Transformer::generate_square_subsequent_mask(int64_t size, const TensorOptions& options) {
  const Creation op("generate_square_subsequent_mask");
  return triu(full({size, size}, -std::numeric_limits<double>::infinity(), options),
              {.diagonal = 1});
}

}  // namespace wick::nn
