// Runs each family of built-in modules on a C caller's arguments.
#include <wick/nn.hpp>

#include "capi/arguments.hpp"
#include "capi/layers.hpp"

namespace wick::capi {
namespace {

using Outputs = std::vector<Tensor>;

/// The required tensors of those names, and these options.
template <std::size_t Count, class... Options>
std::array<Tensor, Count> tensors_of(wick_values arguments,
                                     const std::array<const char*, Count>& names,
                                     const Options&... options) {
  // Only for as long as this takes, since autocast passes over the ops inside another.
  const Op op("forward");
  std::array<Tensor, Count> tensors;
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    bind_arguments(arguments, needed(names[I], tensors[I])..., options...);
  }(std::make_index_sequence<Count>());
  return tensors;
}

template <class... Options>
Tensor input_of(wick_values arguments, const Options&... options) {
  return tensors_of<1>(arguments, {"x"}, options...)[0];
}

Outputs call_module(const nn::Layer& layer, wick_values arguments) {
  return {layer(input_of(arguments))};
}

Outputs call_module(const nn::BinaryLayer& layer, wick_values arguments) {
  const auto [a, b] = tensors_of<2>(arguments, {"a", "b"});
  return {layer(a, b)};
}

Outputs call_module(const nn::TernaryLayer& layer, wick_values arguments) {
  const auto [a, b, c] = tensors_of<3>(arguments, {"a", "b", "c"});
  return {layer(a, b, c)};
}

Outputs call_module(const nn::CTCLoss& loss, wick_values arguments) {
  const auto given =
      tensors_of<4>(arguments, {"log_probs", "targets", "input_lengths", "target_lengths"});
  return {loss(given[0], given[1], given[2], given[3])};
}

Outputs call_module(const nn::MaxPoolBase& pool, wick_values arguments) {
  bool return_indices = false;
  const Tensor x = input_of(arguments, option("return_indices", return_indices));
  if (!return_indices) return {pool(x)};
  const auto [values, indices] = pool.forward_with_indices(x);
  return {values, indices};
}

Outputs call_module(const nn::ConvTransposeBase& layer, wick_values arguments) {
  Ints output_size;
  const Tensor x = input_of(arguments, option("output_size", output_size));
  return {output_size.empty() ? layer(x) : layer(x, output_size)};
}

Outputs call_module(const nn::EmbeddingBag& bag, wick_values arguments) {
  nn::EmbeddingBagInputs options;
  const auto [indices] =
      tensors_of<1>(arguments, {"indices"}, WICK_OPTION(offsets), WICK_OPTION(per_sample_weights));
  return {bag(indices, options)};
}

Outputs call_module(const nn::RNNBase& network, wick_values arguments) {
  nn::RNNInputs options;
  const Tensor x = input_of(arguments, WICK_OPTION(h_0), WICK_OPTION(c_0), WICK_OPTION(lengths));
  const auto [output, h_n, c_n] = network(x, options);
  return {output, h_n, c_n};
}

template <class Cell>
  requires std::same_as<Cell, nn::RNNCell> || std::same_as<Cell, nn::GRUCell>
Outputs call_module(const Cell& cell, wick_values arguments) {
  Tensor h;
  const Tensor x = input_of(arguments, option("h", h));
  return {cell(x, h)};
}

Outputs call_module(const nn::LSTMCell& cell, wick_values arguments) {
  nn::LSTMState options;
  const Tensor x = input_of(arguments, WICK_OPTION(h), WICK_OPTION(c));
  const auto [h, c] = cell(x, options);
  return {h, c};
}

Outputs call_module(const nn::MultiheadAttention& attention, wick_values arguments) {
  nn::MultiheadAttentionInputs options;
  const auto [query, key, value] =
      tensors_of<3>(arguments, {"query", "key", "value"}, WICK_OPTION(key_padding_mask),
                    WICK_OPTION(need_weights), WICK_OPTION(attn_mask),
                    WICK_OPTION(average_attn_weights), WICK_OPTION(is_causal));
  const auto [output, weights] = attention(query, key, value, options);
  return {output, weights};
}

Outputs call_module(const nn::TransformerEncoderLayer& layer, wick_values arguments) {
  nn::TransformerEncoderLayerMasks options;
  const auto [src] = tensors_of<1>(arguments, {"src"}, WICK_OPTION(src_mask),
                                   WICK_OPTION(src_key_padding_mask), WICK_OPTION(is_causal));
  return {layer(src, options)};
}

Outputs call_module(const nn::TransformerEncoder& encoder, wick_values arguments) {
  nn::TransformerEncoderMasks options;
  const auto [src] = tensors_of<1>(arguments, {"src"}, WICK_OPTION(mask),
                                   WICK_OPTION(src_key_padding_mask), WICK_OPTION(is_causal));
  return {encoder(src, options)};
}

template <class Decoder>
  requires std::same_as<Decoder, nn::TransformerDecoderLayer> ||
           std::same_as<Decoder, nn::TransformerDecoder>
Outputs call_module(const Decoder& decoder, wick_values arguments) {
  nn::TransformerDecoderMasks options;
  const auto [tgt, memory] =
      tensors_of<2>(arguments, {"tgt", "memory"}, WICK_OPTION(tgt_mask), WICK_OPTION(memory_mask),
                    WICK_OPTION(tgt_key_padding_mask), WICK_OPTION(memory_key_padding_mask),
                    WICK_OPTION(tgt_is_causal), WICK_OPTION(memory_is_causal));
  return {decoder(tgt, memory, options)};
}

Outputs call_module(const nn::Transformer& transformer, wick_values arguments) {
  nn::TransformerMasks options;
  const auto [src, tgt] = tensors_of<2>(
      arguments, {"src", "tgt"}, WICK_OPTION(src_mask), WICK_OPTION(tgt_mask),
      WICK_OPTION(memory_mask), WICK_OPTION(src_key_padding_mask),
      WICK_OPTION(tgt_key_padding_mask), WICK_OPTION(memory_key_padding_mask),
      WICK_OPTION(src_is_causal), WICK_OPTION(tgt_is_causal), WICK_OPTION(memory_is_causal));
  return {transformer(src, tgt, options)};
}

/// As the first of these families that the module belongs to.
template <class Family, class... Others>
Outputs call_as(const nn::Module& module, wick_values arguments) {
  if (const auto* known = dynamic_cast<const Family*>(&module))
    return call_module(*known, arguments);
  if constexpr (sizeof...(Others) > 0) {
    return call_as<Others...>(module, arguments);
  } else {
    fail(ErrorKind::Value, "this module only holds others, and has no forward");
  }
}

}  // namespace

std::vector<Tensor> call_module(const nn::Module& module, wick_values arguments) {
  return call_as<nn::MaxPoolBase, nn::ConvTransposeBase, nn::EmbeddingBag,
                 nn::TransformerEncoderLayer, nn::TransformerEncoder, nn::Layer, nn::BinaryLayer,
                 nn::TernaryLayer, nn::CTCLoss, nn::RNNBase, nn::RNNCell, nn::GRUCell, nn::LSTMCell,
                 nn::MultiheadAttention, nn::TransformerDecoderLayer, nn::TransformerDecoder,
                 nn::Transformer>(module, arguments);
}

}  // namespace wick::capi
