// Transformers. Their sequences and masks are those of `MultiheadAttention`.
#pragma once

#include <wick/nn/attention.hpp>
#include <wick/nn/containers.hpp>
#include <wick/nn/dropout.hpp>
#include <wick/nn/normalization.hpp>
#include <wick/ops/creation.hpp>

#include <cstdint>
#include <memory>
#include <optional>

namespace wick::nn {

struct TransformerLayerOptions {
  std::int64_t dim_feedforward = 2048;
  /// The probability of each dropout inside a block.
  double dropout = 0.1;
  /// The activation of the feed-forward network.
  Activation activation = Activation::ReLU;
  double layer_norm_eps = 1e-5;
  bool batch_first = false;
  /// Applies layer norm to the input of each residual branch (pre-norm), instead of after the
  /// residual sum.
  bool norm_first = false;
  bool bias = true;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  /// The source of the initial parameters, and of dropout.
  std::optional<Generator> generator = {};
};

struct TransformerEncoderLayerMasks {
  OptionalTensor src_mask = {};
  OptionalTensor src_key_padding_mask = {};
  /// Makes the self-attention causal.
  bool is_causal = false;
};

/// A block of self-attention and a feed-forward network.
class WICK_API TransformerEncoderLayer : public Layer {
 public:
  TransformerEncoderLayer(std::int64_t d_model, std::int64_t nhead,
                          const TransformerLayerOptions& options = {});

  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& src) const override { return forward(src, {}); }
  [[nodiscard]] Tensor forward(const Tensor& src, const TransformerEncoderLayerMasks& masks) const;
  using Layer::operator();
  [[nodiscard]] Tensor operator()(const Tensor& src,
                                  const TransformerEncoderLayerMasks& masks) const {
    return run_with_hooks({src}, [&](const auto& in) { return forward(in[0], masks); });
  }
  /// Returns a deep copy, with its own parameters.
  [[nodiscard]] TransformerEncoderLayer clone() const;

  MultiheadAttention self_attn;
  Linear linear1;
  Dropout dropout;
  Linear linear2;
  LayerNorm norm1;
  LayerNorm norm2;
  Dropout dropout1;
  Dropout dropout2;

 private:
  TransformerLayerOptions options_;
};

struct TransformerDecoderMasks {
  OptionalTensor tgt_mask = {};
  OptionalTensor memory_mask = {};
  OptionalTensor tgt_key_padding_mask = {};
  OptionalTensor memory_key_padding_mask = {};
  bool tgt_is_causal = false;
  bool memory_is_causal = false;
};

/// A block of self-attention, cross-attention to a memory, and a feed-forward network.
class WICK_API TransformerDecoderLayer : public Module {
 public:
  TransformerDecoderLayer(std::int64_t d_model, std::int64_t nhead,
                          const TransformerLayerOptions& options = {});

  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& tgt, const Tensor& memory,
                               const TransformerDecoderMasks& masks = {}) const;
  [[nodiscard]] Tensor operator()(const Tensor& tgt, const Tensor& memory,
                                  const TransformerDecoderMasks& masks = {}) const {
    return run_with_hooks({tgt, memory},
                          [&](const auto& in) { return forward(in[0], in[1], masks); });
  }
  /// Returns a deep copy, with its own parameters.
  [[nodiscard]] TransformerDecoderLayer clone() const;

  MultiheadAttention self_attn;
  MultiheadAttention multihead_attn;
  Linear linear1;
  Dropout dropout;
  Linear linear2;
  LayerNorm norm1;
  LayerNorm norm2;
  LayerNorm norm3;
  Dropout dropout1;
  Dropout dropout2;
  Dropout dropout3;

 private:
  TransformerLayerOptions options_;
};

struct TransformerStackOptions {
  /// A layer to apply after the last block.
  std::shared_ptr<Layer> norm = {};
};

struct TransformerEncoderMasks {
  /// Masks the self-attention of each block.
  OptionalTensor mask = {};
  OptionalTensor src_key_padding_mask = {};
  /// Makes the self-attention causal.
  bool is_causal = false;
};

/// A stack of `num_layers` copies of an encoder block, with an optional last norm.
class WICK_API TransformerEncoder : public Layer {
 public:
  TransformerEncoder(const TransformerEncoderLayer& encoder_layer, std::int64_t num_layers,
                     const TransformerStackOptions& options = {});

  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& src) const override { return forward(src, {}); }
  [[nodiscard]] Tensor forward(const Tensor& src, const TransformerEncoderMasks& masks) const;
  using Layer::operator();
  [[nodiscard]] Tensor operator()(const Tensor& src, const TransformerEncoderMasks& masks) const {
    return run_with_hooks({src}, [&](const auto& in) { return forward(in[0], masks); });
  }

  ModuleList<TransformerEncoderLayer> layers;
  std::shared_ptr<Layer> norm;
};

/// A stack of `num_layers` copies of a decoder block, with an optional last norm.
class WICK_API TransformerDecoder : public Module {
 public:
  TransformerDecoder(const TransformerDecoderLayer& decoder_layer, std::int64_t num_layers,
                     const TransformerStackOptions& options = {});

  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& tgt, const Tensor& memory,
                               const TransformerDecoderMasks& masks = {}) const;
  [[nodiscard]] Tensor operator()(const Tensor& tgt, const Tensor& memory,
                                  const TransformerDecoderMasks& masks = {}) const {
    return run_with_hooks({tgt, memory},
                          [&](const auto& in) { return forward(in[0], in[1], masks); });
  }

  ModuleList<TransformerDecoderLayer> layers;
  std::shared_ptr<Layer> norm;
};

struct TransformerOptions {
  /// The number of features of each token.
  std::int64_t d_model = 512;
  /// The number of attention heads.
  std::int64_t nhead = 8;
  /// The number of blocks in the encoder.
  std::int64_t num_encoder_layers = 6;
  /// The number of blocks in the decoder.
  std::int64_t num_decoder_layers = 6;
  std::int64_t dim_feedforward = 2048;
  /// The probability of each dropout inside a block.
  double dropout = 0.1;
  /// The activation of the feed-forward network.
  Activation activation = Activation::ReLU;
  double layer_norm_eps = 1e-5;
  bool batch_first = false;
  /// Applies layer norm to the input of each residual branch (pre-norm), instead of after the
  /// residual sum.
  bool norm_first = false;
  bool bias = true;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  /// The source of the initial parameters, and of dropout.
  std::optional<Generator> generator = {};
};

struct TransformerMasks {
  OptionalTensor src_mask = {};
  OptionalTensor tgt_mask = {};
  OptionalTensor memory_mask = {};
  OptionalTensor src_key_padding_mask = {};
  OptionalTensor tgt_key_padding_mask = {};
  OptionalTensor memory_key_padding_mask = {};
  /// Makes the encoder's self-attention causal.
  bool src_is_causal = false;
  bool tgt_is_causal = false;
  bool memory_is_causal = false;
};

/// An encoder and a decoder, as in "Attention Is All You Need".
class WICK_API Transformer : public Module {
 public:
  explicit Transformer(const TransformerOptions& options = {});

  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& src, const Tensor& tgt,
                               const TransformerMasks& masks = {}) const;
  [[nodiscard]] Tensor operator()(const Tensor& src, const Tensor& tgt,
                                  const TransformerMasks& masks = {}) const {
    return run_with_hooks({src, tgt}, [&](const auto& in) { return forward(in[0], in[1], masks); });
  }

  /// Returns a causal mask, with -inf above the diagonal and 0 elsewhere. `is_causal` has the same
  /// effect, and is faster.
  [[nodiscard]] static Tensor generate_square_subsequent_mask(std::int64_t size,
                                                              const TensorOptions& options = {});

  TransformerEncoder encoder;
  TransformerDecoder decoder;
};

}  // namespace wick::nn
